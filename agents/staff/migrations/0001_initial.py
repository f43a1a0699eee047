import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import companies.base.models
import companies.vault.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("org", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="RuntimeProfile",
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
                ("name", models.CharField(max_length=200, unique=True, verbose_name="name")),
                ("description", models.TextField(blank=True, verbose_name="description")),
                ("adapter_type", models.CharField(max_length=60, verbose_name="runtime")),
                (
                    "adapter_config",
                    companies.vault.fields.SealedJSONField(default=dict, editable=False),
                ),
            ],
            options={
                "verbose_name": "runtime profile",
                "verbose_name_plural": "runtime profiles",
            },
        ),
        migrations.CreateModel(
            name="Agent",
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
                ("name", models.CharField(max_length=200, verbose_name="name")),
                ("url_key", models.CharField(editable=False, max_length=220)),
                (
                    "role",
                    models.CharField(
                        choices=[
                            ("ceo", "CEO"),
                            ("cto", "CTO"),
                            ("cmo", "CMO"),
                            ("cfo", "CFO"),
                            ("security", "Security"),
                            ("engineer", "Engineer"),
                            ("designer", "Designer"),
                            ("pm", "Product manager"),
                            ("qa", "Quality"),
                            ("devops", "Operations"),
                            ("researcher", "Researcher"),
                            ("general", "General"),
                        ],
                        default="general",
                        max_length=20,
                        verbose_name="role",
                    ),
                ),
                ("title", models.CharField(blank=True, max_length=200, verbose_name="job title")),
                ("icon", models.CharField(blank=True, max_length=60, verbose_name="icon")),
                (
                    "reports_to",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="reports",
                        to="staff.agent",
                        verbose_name="manager",
                    ),
                ),
                ("capabilities", models.TextField(blank=True, verbose_name="good at")),
                ("instructions", models.TextField(blank=True, verbose_name="instructions")),
                (
                    "profile",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="agents",
                        to="staff.runtimeprofile",
                        verbose_name="runs on",
                    ),
                ),
                (
                    "adapter_type",
                    models.CharField(default="process", max_length=60, verbose_name="runtime"),
                ),
                (
                    "adapter_config",
                    companies.vault.fields.SealedJSONField(default=dict, editable=False),
                ),
                ("runtime_config", models.JSONField(blank=True, default=dict)),
                (
                    "can_create_agents",
                    models.BooleanField(default=False, verbose_name="may ask to hire"),
                ),
                (
                    "can_assign_tasks",
                    models.BooleanField(default=True, verbose_name="may give tasks to others"),
                ),
                ("metadata", models.JSONField(blank=True, null=True)),
                (
                    "desired_skills",
                    models.JSONField(blank=True, default=list, verbose_name="skills"),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("active", "Active"),
                            ("idle", "Idle"),
                            ("running", "Running"),
                            ("error", "Last run failed"),
                            ("paused", "Paused"),
                            ("pending_approval", "Waiting for approval"),
                            ("terminated", "Terminated"),
                        ],
                        default="idle",
                        max_length=20,
                        verbose_name="status",
                    ),
                ),
                (
                    "pause_reason",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("manual", "By a person"),
                            ("budget", "Budget spent"),
                            ("system", "By Paperclip"),
                        ],
                        max_length=20,
                    ),
                ),
                ("paused_at", models.DateTimeField(blank=True, null=True)),
                (
                    "last_heartbeat_at",
                    models.DateTimeField(blank=True, null=True, verbose_name="last run"),
                ),
                ("next_timer_at", models.DateTimeField(blank=True, null=True)),
                ("unattended_runs", models.PositiveIntegerField(default=0)),
            ],
            options={
                "verbose_name": "agent",
                "verbose_name_plural": "agents",
                "constraints": [
                    models.UniqueConstraint(fields=("company", "url_key"), name="one_agent_key")
                ],
            },
        ),
        migrations.CreateModel(
            name="AgentKey",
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
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="keys",
                        to="staff.agent",
                    ),
                ),
                ("name", models.CharField(max_length=200, verbose_name="name")),
                ("digest", models.CharField(editable=False, max_length=64, unique=True)),
            ],
            options={
                "verbose_name": "key",
                "verbose_name_plural": "keys",
            },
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
                    "company",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="org.company",
                        verbose_name="company",
                    ),
                ),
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
                (
                    "company",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="org.company",
                        verbose_name="company",
                    ),
                ),
                ("name", models.CharField(max_length=200, verbose_name="name")),
                ("slug", models.CharField(blank=True, max_length=64, verbose_name="short name")),
                ("description", models.TextField(blank=True, verbose_name="when to use it")),
                ("markdown", models.TextField(blank=True, verbose_name="instructions")),
                ("files", models.JSONField(blank=True, default=dict, editable=False)),
            ],
            options={
                "verbose_name": "skill",
                "verbose_name_plural": "skills",
                "constraints": [
                    models.UniqueConstraint(fields=("company", "slug"), name="one_skill_slug")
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
                    "agent",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memories",
                        to="staff.agent",
                        verbose_name="agent",
                    ),
                ),
                ("key", models.CharField(max_length=200, verbose_name="name")),
                ("value", models.TextField(verbose_name="note")),
            ],
            options={
                "verbose_name": "memory",
                "verbose_name_plural": "memories",
                "constraints": [
                    models.UniqueConstraint(fields=("agent", "key"), name="one_memory_per_key")
                ],
            },
        ),
    ]
