from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("issues", "0005_interrupted"),
        ("org", "0002_company_pause_reason_member_approval_limit_micros_and_more"),
        ("planning", "0001_initial"),
        ("runs", "0002_alter_host_options_remove_run_one_queued_run_and_more"),
        ("staff", "0002_skills_memory_revisions"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddIndex(
            model_name="attachment",
            index=models.Index(fields=["company", "-id"], name="issues_atta_company_69d285_idx"),
        ),
        migrations.AddIndex(
            model_name="document",
            index=models.Index(fields=["company", "-id"], name="issues_docu_company_45dba6_idx"),
        ),
        migrations.AddIndex(
            model_name="issue",
            index=models.Index(
                fields=["company", "-number"], name="issues_issu_company_9471e6_idx"
            ),
        ),
        migrations.AddIndex(
            model_name="issue",
            index=models.Index(
                fields=["company", "status", "-number"], name="issues_issu_company_d9ff7e_idx"
            ),
        ),
        migrations.AddIndex(
            model_name="issue",
            index=models.Index(
                condition=models.Q(("completed_at__isnull", False)),
                fields=["company", "completed_at"],
                name="issues_finished",
            ),
        ),
        migrations.AddIndex(
            model_name="workproduct",
            index=models.Index(fields=["company", "-id"], name="issues_work_company_44478f_idx"),
        ),
    ]
