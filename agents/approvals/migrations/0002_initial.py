import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("approvals", "0001_initial"),
        ("budgets", "0001_initial"),
        ("org", "0002_company_pause_reason_member_approval_limit_micros_and_more"),
        ("staff", "0002_skills_memory_revisions"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="approval",
            name="limit",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="budgets.limit",
            ),
        ),
        migrations.AddField(
            model_name="approval",
            name="requested_by_agent",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="approvals",
                to="staff.agent",
            ),
        ),
        migrations.AddField(
            model_name="approval",
            name="requested_by_user",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="approvalcomment",
            name="approval",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="comments",
                to="approvals.approval",
            ),
        ),
        migrations.AddField(
            model_name="approvalcomment",
            name="author_agent",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="staff.agent",
            ),
        ),
        migrations.AddField(
            model_name="approvalcomment",
            name="author_user",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="approvalcomment",
            name="company",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="org.company",
                verbose_name="company",
            ),
        ),
        migrations.AddField(
            model_name="earlierversion",
            name="approval",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="earlier_versions",
                to="approvals.approval",
            ),
        ),
        migrations.AddField(
            model_name="earlierversion",
            name="company",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="org.company",
                verbose_name="company",
            ),
        ),
        migrations.AddIndex(
            model_name="approval",
            index=models.Index(
                fields=["company", "status", "submitted_at"], name="approvals_a_company_c9fd57_idx"
            ),
        ),
    ]
