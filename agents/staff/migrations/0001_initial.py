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
                ("capabilities", models.TextField(blank=True, verbose_name="good at")),
                ("instructions", models.TextField(blank=True, verbose_name="instructions")),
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
            ],
            options={
                "verbose_name": "agent",
                "verbose_name_plural": "agents",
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
                ("name", models.CharField(max_length=200, verbose_name="name")),
                ("digest", models.CharField(editable=False, max_length=64, unique=True)),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="keys",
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
                "verbose_name": "key",
                "verbose_name_plural": "keys",
            },
        ),
        migrations.AddConstraint(
            model_name="agent",
            constraint=models.UniqueConstraint(fields=("company", "url_key"), name="one_agent_key"),
        ),
    ]
