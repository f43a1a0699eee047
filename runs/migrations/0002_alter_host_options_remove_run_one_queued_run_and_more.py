from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("issues", "0004_trigram_index"),
        ("org", "0002_company_pause_reason_member_approval_limit_micros_and_more"),
        ("runs", "0001_initial"),
        ("staff", "0002_skills_memory_revisions"),
    ]

    operations = [
        migrations.AlterModelOptions(
            name="host",
            options={"verbose_name": "host", "verbose_name_plural": "hosts"},
        ),
        migrations.RemoveConstraint(
            model_name="run",
            name="one_queued_run",
        ),
        migrations.AddField(
            model_name="host",
            name="max_runs",
            field=models.PositiveIntegerField(default=0, verbose_name="most runs at once"),
        ),
        migrations.AddField(
            model_name="host",
            name="runtimes",
            field=models.JSONField(default=list, verbose_name="runtimes"),
        ),
        migrations.AddField(
            model_name="run",
            name="is_log_expired",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="run",
            name="runs_alone",
            field=models.BooleanField(default=False),
        ),
        migrations.AlterField(
            model_name="host",
            name="name",
            field=models.CharField(max_length=100, unique=True, verbose_name="name"),
        ),
        migrations.AlterField(
            model_name="run",
            name="host",
            field=models.CharField(blank=True, max_length=255, verbose_name="host"),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.UniqueConstraint(
                condition=models.Q(("runs_alone", False), ("status", "queued")),
                fields=("agent", "issue"),
                name="one_queued_run",
            ),
        ),
    ]
