import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import companies.base.models
import companies.vault.fields


class Migration(migrations.Migration):
    dependencies = [
        ("org", "0001_initial"),
        ("staff", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="agent",
            name="desired_skills",
            field=models.JSONField(blank=True, default=list, verbose_name="skills"),
        ),
        migrations.CreateModel(
            name="ConfigRevision",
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
                    "source",
                    models.CharField(
                        choices=[("patch", "Edited"), ("rollback", "Rolled back")],
                        max_length=20,
                        verbose_name="how",
                    ),
                ),
                ("author_name", models.CharField(max_length=300, verbose_name="who")),
                ("changed_keys", models.JSONField(verbose_name="what changed")),
                ("before", companies.vault.fields.SealedJSONField(editable=False)),
                ("after", companies.vault.fields.SealedJSONField(editable=False)),
                (
                    "agent",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="revisions",
                        to="staff.agent",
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
            ],
            options={
                "verbose_name": "settings revision",
                "verbose_name_plural": "settings revisions",
                "indexes": [
                    models.Index(
                        fields=["agent", "-created_at"], name="staff_confi_agent_i_0a2d18_idx"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Memory",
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
                ("key", models.CharField(max_length=200, verbose_name="name")),
                ("value", models.TextField(verbose_name="note")),
                (
                    "agent",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memories",
                        to="staff.agent",
                        verbose_name="agent",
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
            ],
            options={
                "verbose_name": "memory",
                "verbose_name_plural": "memories",
                "constraints": [
                    models.UniqueConstraint(fields=("agent", "key"), name="one_memory_per_key")
                ],
            },
        ),
        migrations.CreateModel(
            name="Skill",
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
                ("name", models.CharField(max_length=200, verbose_name="name")),
                ("slug", models.CharField(blank=True, max_length=64, verbose_name="short name")),
                ("description", models.TextField(blank=True, verbose_name="when to use it")),
                ("markdown", models.TextField(blank=True, verbose_name="instructions")),
                ("files", models.JSONField(blank=True, default=dict, editable=False)),
                (
                    "company",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="org.company",
                        verbose_name="company",
                    ),
                ),
            ],
            options={
                "verbose_name": "skill",
                "verbose_name_plural": "skills",
                "constraints": [
                    models.UniqueConstraint(fields=("company", "slug"), name="one_skill_slug")
                ],
            },
        ),
    ]
