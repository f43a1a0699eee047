import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import companies.base.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("org", "0001_initial"),
    ]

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
                    "company",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="org.company",
                        verbose_name="company",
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
                "indexes": [
                    models.Index(
                        fields=["company", "-created_at"], name="activity_ac_company_8b237b_idx"
                    ),
                    models.Index(
                        fields=["company", "actor_type", "-created_at"],
                        name="activity_ac_company_7ab82c_idx",
                    ),
                    models.Index(
                        fields=["company", "entity_type", "-created_at"],
                        name="activity_ac_company_41c920_idx",
                    ),
                    models.Index(
                        fields=["entity_id", "-created_at"], name="activity_ac_entity__15312e_idx"
                    ),
                    models.Index(
                        condition=models.Q(("agent_id__isnull", False)),
                        fields=["agent_id", "-created_at"],
                        name="activity_by_agent",
                    ),
                ],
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
            options={
                "indexes": [
                    models.Index(fields=["company_id", "id"], name="activity_li_company_308973_idx")
                ],
            },
        ),
        migrations.CreateModel(
            name="RequestCount",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("token_digest", models.CharField(max_length=64)),
                ("minute", models.IntegerField()),
                ("count", models.PositiveIntegerField(default=0)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("minute", "token_digest"), name="one_count")
                ],
            },
        ),
    ]
