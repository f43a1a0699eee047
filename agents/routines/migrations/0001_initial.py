import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import companies.base.models
import companies.vault.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("issues", "0001_initial"),
        ("org", "0001_initial"),
        ("planning", "0001_initial"),
        ("staff", "0001_initial"),
        ("wakes", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Routine",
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
                ("title", models.CharField(max_length=200, verbose_name="title")),
                ("description", models.TextField(blank=True, verbose_name="what to do")),
                (
                    "action",
                    models.CharField(
                        choices=[
                            ("create_task", "Give the agent a task"),
                            ("run_agent", "Run a Python agent with input"),
                        ],
                        default="create_task",
                        max_length=20,
                        verbose_name="each time",
                    ),
                ),
                (
                    "assignee_agent",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="routines",
                        to="staff.agent",
                        verbose_name="agent",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="planning.project",
                        verbose_name="project",
                    ),
                ),
                (
                    "goal",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="planning.goal",
                        verbose_name="goal",
                    ),
                ),
                (
                    "parent_issue",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="issues.issue",
                        verbose_name="part of",
                    ),
                ),
                (
                    "priority",
                    models.CharField(
                        choices=[
                            ("critical", "Critical"),
                            ("high", "High"),
                            ("medium", "Medium"),
                            ("low", "Low"),
                        ],
                        default="medium",
                        max_length=10,
                        verbose_name="priority",
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("active", "Active"),
                            ("paused", "Paused"),
                            ("archived", "Archived"),
                        ],
                        default="active",
                        max_length=20,
                        verbose_name="status",
                    ),
                ),
                (
                    "concurrency_policy",
                    models.CharField(
                        choices=[
                            ("coalesce_if_active", "Count it as the same work"),
                            ("skip_if_active", "Skip this time"),
                            ("always_enqueue", "Start another anyway"),
                        ],
                        default="coalesce_if_active",
                        max_length=30,
                        verbose_name="if the last one is still being worked on",
                    ),
                ),
                (
                    "catch_up_policy",
                    models.CharField(
                        choices=[
                            ("skip_missed", "Let them go"),
                            ("enqueue_missed_with_cap", "Make up for them, at most 25"),
                        ],
                        default="skip_missed",
                        max_length=30,
                        verbose_name="times missed during a pause or downtime",
                    ),
                ),
                ("variables", models.JSONField(blank=True, default=list)),
                (
                    "last_triggered_at",
                    models.DateTimeField(editable=False, null=True, verbose_name="last time"),
                ),
                ("author_agent_id", models.UUIDField(editable=False, null=True)),
                (
                    "origin_issue",
                    models.ForeignKey(
                        blank=True,
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="issues.issue",
                    ),
                ),
                ("unattended_firings", models.PositiveIntegerField(default=0, editable=False)),
            ],
            options={
                "verbose_name": "routine",
                "verbose_name_plural": "routines",
            },
        ),
        migrations.CreateModel(
            name="Trigger",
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
                    "routine",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="triggers",
                        to="routines.routine",
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("schedule", "Schedule"),
                            ("webhook", "Webhook"),
                            ("api", "API call"),
                            ("file", "Folder"),
                        ],
                        max_length=10,
                        verbose_name="kind",
                    ),
                ),
                ("label", models.CharField(blank=True, max_length=120, verbose_name="name")),
                ("enabled", models.BooleanField(default=True, verbose_name="switched on")),
                ("last_fired_at", models.DateTimeField(editable=False, null=True)),
                ("cron_expression", models.CharField(blank=True, max_length=200)),
                ("timezone", models.CharField(blank=True, max_length=64, verbose_name="time zone")),
                ("next_run_at", models.DateTimeField(db_index=True, editable=False, null=True)),
                ("owed_since", models.DateTimeField(editable=False, null=True)),
                (
                    "public_id",
                    models.CharField(editable=False, max_length=40, null=True, unique=True),
                ),
                (
                    "signing_mode",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("bearer", "It sends the secret as a bearer token"),
                            ("hmac_sha256", "It signs the time and the message with the secret"),
                            ("github_hmac", "It is GitHub, or signs as GitHub does"),
                            ("none", "No proof: anyone who has the address may call"),
                        ],
                        max_length=20,
                        verbose_name="how the caller proves itself",
                    ),
                ),
                ("replay_window_sec", models.PositiveIntegerField(blank=True, null=True)),
                ("secret", companies.vault.fields.SealedJSONField(editable=False, null=True)),
                ("folder", models.CharField(blank=True, max_length=1000, verbose_name="folder")),
                ("patterns", models.JSONField(blank=True, default=list)),
                ("ignored", models.JSONField(blank=True, default=list)),
                (
                    "depth",
                    models.PositiveSmallIntegerField(
                        blank=True, null=True, verbose_name="levels of sub-folders"
                    ),
                ),
                (
                    "agent_writes",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("nothing", "Only read"),
                            ("results", "Write in a “results” folder inside it"),
                            ("anywhere", "Write anywhere in it"),
                        ],
                        max_length=10,
                        verbose_name="the agent may",
                    ),
                ),
            ],
            options={
                "verbose_name": "trigger",
                "verbose_name_plural": "triggers",
            },
        ),
        migrations.CreateModel(
            name="Watch",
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
                    "trigger",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="watch",
                        to="routines.trigger",
                    ),
                ),
                ("host", models.CharField(max_length=200)),
                ("looked_at", models.DateTimeField()),
                ("files", models.JSONField(default=dict)),
                ("held", models.JSONField(default=list)),
                ("echoes", models.PositiveIntegerField(default=0)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Firing",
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
                    "routine",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="firings",
                        to="routines.routine",
                    ),
                ),
                (
                    "trigger",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="firings",
                        to="routines.trigger",
                    ),
                ),
                (
                    "source",
                    models.CharField(
                        choices=[
                            ("manual", "By hand"),
                            ("api", "API call"),
                            ("schedule", "Schedule"),
                            ("webhook", "Webhook"),
                            ("file", "Folder"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("issue_created", "Task made"),
                            ("started", "Started"),
                            ("coalesced", "Joined the last one"),
                            ("skipped", "Skipped"),
                            ("completed", "Done"),
                            ("failed", "Failed"),
                        ],
                        max_length=20,
                    ),
                ),
                ("note", models.TextField(blank=True)),
                (
                    "issue",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="firings",
                        to="issues.issue",
                    ),
                ),
                (
                    "wake",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="firings",
                        to="wakes.wake",
                    ),
                ),
                ("slot", models.DateTimeField(null=True)),
                ("idempotency_key", models.CharField(blank=True, max_length=255)),
                ("proof", models.CharField(blank=True, max_length=64)),
                ("fingerprint", models.CharField(blank=True, max_length=64)),
            ],
            options={
                "verbose_name": "routine run",
                "verbose_name_plural": "routine runs",
                "indexes": [
                    models.Index(
                        fields=["routine", "-created_at"], name="routines_fi_routine_424145_idx"
                    ),
                    models.Index(
                        fields=["routine", "idempotency_key"], name="routines_fi_routine_bdba0a_idx"
                    ),
                    models.Index(fields=["created_at"], name="routines_fi_created_46885f_idx"),
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("trigger", "slot"), name="one_firing_per_slot"),
                    models.UniqueConstraint(
                        condition=models.Q(("proof", ""), _negated=True),
                        fields=("trigger", "proof"),
                        name="one_firing_per_proof",
                    ),
                ],
            },
        ),
    ]
