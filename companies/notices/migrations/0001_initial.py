import django.utils.timezone
from django.db import migrations, models

import companies.base.models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Alert",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=companies.base.models.new_id,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                (
                    "created_at",
                    models.DateTimeField(
                        default=django.utils.timezone.now, editable=False, verbose_name="created"
                    ),
                ),
                (
                    "updated_at",
                    models.DateTimeField(
                        default=django.utils.timezone.now, editable=False, verbose_name="updated"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("run_failed", "A run failed"),
                            ("run_silent", "A run has gone quiet"),
                            ("stalled", "Work has stalled"),
                            ("loop", "Agents are going in circles"),
                            ("blocker_cancelled", "A blocker was cancelled"),
                            ("unpriced", "A model has no price"),
                            ("host", "This machine needs attention"),
                        ],
                        max_length=30,
                        verbose_name="kind",
                    ),
                ),
                (
                    "subject",
                    models.CharField(
                        help_text="What makes two alerts of a kind the same", max_length=250
                    ),
                ),
                ("message", models.TextField(verbose_name="message")),
                ("closed_at", models.DateTimeField(null=True)),
            ],
            options={
                "verbose_name": "alert",
                "verbose_name_plural": "alerts",
            },
        ),
    ]
