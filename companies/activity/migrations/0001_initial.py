import django.utils.timezone
from django.db import migrations, models

import companies.base.models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Activity",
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
                    "actor_type",
                    models.CharField(
                        choices=[("user", "Person"), ("agent", "Agent"), ("system", "Paperclip")],
                        max_length=10,
                    ),
                ),
                ("actor_id", models.CharField(max_length=200)),
                ("actor_name", models.CharField(max_length=300, verbose_name="who")),
                ("action", models.CharField(max_length=200, verbose_name="action")),
                ("entity_type", models.CharField(max_length=200)),
                ("entity_id", models.CharField(max_length=200)),
                ("entity_name", models.CharField(blank=True, max_length=300)),
                ("agent_id", models.UUIDField(null=True)),
                ("run_id", models.UUIDField(null=True)),
                ("details", models.JSONField(null=True)),
            ],
            options={
                "verbose_name": "activity",
                "verbose_name_plural": "activity",
            },
        ),
        migrations.CreateModel(
            name="LiveEvent",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("company_id", models.UUIDField()),
                ("type", models.CharField(max_length=60)),
                ("payload", models.TextField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
    ]
