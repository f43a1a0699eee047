from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("issues", "0006_page_indexes"),
        ("org", "0002_company_pause_reason_member_approval_limit_micros_and_more"),
        ("planning", "0001_initial"),
        ("runs", "0002_alter_host_options_remove_run_one_queued_run_and_more"),
        ("staff", "0002_skills_memory_revisions"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="issue",
            name="issues_issu_company_1c7b21_idx",
        ),
        migrations.AddIndex(
            model_name="issue",
            index=models.Index(
                fields=["company", "status", "hidden_at", "rank", "-number"],
                name="issues_issu_company_9a7b62_idx",
            ),
        ),
        migrations.AddIndex(
            model_name="issue",
            index=models.Index(
                condition=models.Q(("assignee_agent__isnull", False)),
                fields=["company", "assignee_agent", "rank", "-number"],
                name="issues_by_assignee_agent",
            ),
        ),
        migrations.AddIndex(
            model_name="issue",
            index=models.Index(
                condition=models.Q(("assignee_user__isnull", False)),
                fields=["company", "assignee_user", "rank", "-number"],
                name="issues_by_assignee_user",
            ),
        ),
        migrations.AddIndex(
            model_name="issue",
            index=models.Index(
                condition=models.Q(("parent__isnull", False)),
                fields=["company", "parent", "rank", "-number"],
                name="issues_by_parent",
            ),
        ),
        migrations.AddIndex(
            model_name="issue",
            index=models.Index(
                condition=models.Q(("project__isnull", False)),
                fields=["company", "project", "rank", "-number"],
                name="issues_by_project",
            ),
        ),
    ]
