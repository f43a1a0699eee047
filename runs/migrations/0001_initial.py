import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import companies.base.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("issues", "0001_initial"),
        ("org", "0001_initial"),
        ("staff", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Run",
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
                        related_name="runs",
                        to="staff.agent",
                        verbose_name="agent",
                    ),
                ),
                (
                    "issue",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="runs",
                        to="issues.issue",
                        verbose_name="task",
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("succeeded", "Succeeded"),
                            ("failed", "Failed"),
                            ("timed_out", "Timed out"),
                            ("cancelled", "Stopped"),
                        ],
                        default="queued",
                        max_length=20,
                        verbose_name="status",
                    ),
                ),
                (
                    "invocation_source",
                    models.CharField(
                        choices=[
                            ("timer", "Timer"),
                            ("assignment", "Given work"),
                            ("on_demand", "Asked to run"),
                            ("automation", "Something happened"),
                        ],
                        max_length=20,
                        verbose_name="woken by",
                    ),
                ),
                ("trigger_detail", models.CharField(blank=True, max_length=20)),
                ("context", models.JSONField(default=dict)),
                (
                    "retry_of",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="retries",
                        to="runs.run",
                    ),
                ),
                ("earlier_causes", models.JSONField(default=list)),
                ("runs_alone", models.BooleanField(default=False)),
                ("is_ready", models.BooleanField(default=True)),
                ("hold", models.CharField(blank=True, max_length=30)),
                ("hold_message", models.TextField(blank=True)),
                ("host", models.CharField(blank=True, max_length=255, verbose_name="host")),
                ("adapter_type", models.CharField(blank=True, max_length=60)),
                ("terms", models.JSONField(default=dict)),
                ("started_at", models.DateTimeField(null=True, verbose_name="started")),
                (
                    "stop_reason",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("cancelled", "A person stopped this run."),
                            ("interrupted", "A person interrupted this run with a message."),
                            ("agent_paused", "The agent was paused."),
                            ("agent_terminated", "The agent was terminated."),
                            ("company_stopped", "The company was stopped."),
                            ("budget_spent", "The budget is spent."),
                            ("reassigned", "The task went to someone else."),
                            ("issue_cancelled", "The task was cancelled."),
                            ("handed_off", "The agent handed its task on."),
                            ("lingered", "The program gave its result and did not exit."),
                            ("timeout", "The run reached its time limit."),
                            ("memory_limit", "The run used more memory than its limit."),
                            ("log_limit", "The run printed more than the log limit."),
                            ("shutdown", "Paperclip shut down. The work resumes when it starts."),
                            ("nothing_to_do", "By its turn there was nothing left to do."),
                        ],
                        max_length=30,
                    ),
                ),
                ("stop_message", models.TextField(blank=True)),
                ("stop_requested_at", models.DateTimeField(null=True)),
                ("stdout_offset", models.BigIntegerField(default=0)),
                ("stderr_offset", models.BigIntegerField(default=0)),
                ("log_bytes", models.BigIntegerField(default=0)),
                ("is_log_expired", models.BooleanField(default=False)),
                ("event_count", models.PositiveIntegerField(default=0)),
                ("last_output_at", models.DateTimeField(null=True)),
                ("finished_at", models.DateTimeField(null=True, verbose_name="finished")),
                ("exit_code", models.IntegerField(null=True, verbose_name="exit code")),
                ("error", models.TextField(blank=True, verbose_name="error")),
                ("error_code", models.CharField(blank=True, max_length=40)),
                ("stdout_excerpt", models.TextField(blank=True)),
                ("stderr_excerpt", models.TextField(blank=True)),
                ("usage", models.JSONField(null=True)),
                ("result", models.JSONField(null=True)),
                ("session_id_before", models.CharField(blank=True, max_length=500)),
                ("session_id_after", models.CharField(blank=True, max_length=500)),
            ],
            options={
                "verbose_name": "run",
                "verbose_name_plural": "runs",
                "indexes": [
                    models.Index(
                        fields=["company", "-created_at"], name="runs_run_company_9bdda6_idx"
                    ),
                    models.Index(
                        fields=["company", "status", "-created_at"],
                        name="runs_run_company_90ab63_idx",
                    ),
                    models.Index(
                        fields=["company", "invocation_source", "-created_at"],
                        name="runs_run_company_809fd2_idx",
                    ),
                    models.Index(
                        fields=["agent", "-created_at"], name="runs_run_agent_i_64687a_idx"
                    ),
                    models.Index(fields=["status", "agent"], name="runs_run_status_723451_idx"),
                ],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("status", "running")),
                        fields=("issue",),
                        name="one_live_run_per_issue",
                    ),
                    models.UniqueConstraint(
                        condition=models.Q(("runs_alone", False), ("status", "queued")),
                        fields=("agent", "issue"),
                        name="one_queued_run",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="LogChunk",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                (
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="chunks",
                        to="runs.run",
                    ),
                ),
                ("start", models.BigIntegerField()),
                ("end", models.BigIntegerField()),
                ("data", models.BinaryField()),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("run", "end"), name="one_chunk_per_place")
                ],
            },
        ),
        migrations.CreateModel(
            name="RunEvent",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                (
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="events",
                        to="runs.run",
                    ),
                ),
                ("seq", models.PositiveIntegerField()),
                ("event_type", models.CharField(max_length=30)),
                ("stream", models.CharField(default="system", max_length=10)),
                ("level", models.CharField(default="info", max_length=10)),
                ("message", models.TextField(blank=True)),
                ("payload", models.JSONField(null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("run", "seq"), name="one_event_per_seq")
                ],
            },
        ),
        migrations.CreateModel(
            name="Session",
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
                        related_name="sessions",
                        to="staff.agent",
                    ),
                ),
                (
                    "issue",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sessions",
                        to="issues.issue",
                    ),
                ),
                ("session_id", models.CharField(blank=True, max_length=500)),
                ("fingerprint", models.CharField(max_length=64)),
                ("state", models.JSONField(default=dict)),
                ("context_tokens", models.BigIntegerField(default=0)),
                ("summary", models.TextField(blank=True)),
                ("seen_until", models.DateTimeField()),
                ("failures", models.PositiveIntegerField(default=0)),
            ],
            options={
                "indexes": [
                    models.Index(
                        fields=["agent", "-updated_at"], name="runs_sessio_agent_i_9a93cd_idx"
                    )
                ],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("agent", "issue"), name="one_session_per_issue"
                    ),
                    models.UniqueConstraint(
                        condition=models.Q(("issue", None)),
                        fields=("agent",),
                        name="one_session_without_issue",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="ProviderLimit",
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
                ("account", models.CharField(max_length=64)),
                ("model", models.CharField(blank=True, max_length=200)),
                ("until", models.DateTimeField()),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("account", "model"), name="one_wait")
                ],
            },
        ),
        migrations.CreateModel(
            name="Host",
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
                ("name", models.CharField(max_length=100, unique=True, verbose_name="name")),
                (
                    "max_runs",
                    models.PositiveIntegerField(default=0, verbose_name="most runs at once"),
                ),
                ("runtimes", models.JSONField(default=list, verbose_name="runtimes")),
            ],
            options={
                "verbose_name": "host",
                "verbose_name_plural": "hosts",
            },
        ),
    ]
