import django.utils.timezone
from django.db import migrations, models

import companies.base.models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Comment",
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
                ("body", models.TextField(verbose_name="comment")),
                (
                    "author_type",
                    models.CharField(
                        choices=[("user", "Person"), ("agent", "Agent"), ("system", "Paperclip")],
                        max_length=10,
                    ),
                ),
                ("author_name", models.CharField(max_length=300)),
                ("deleted_at", models.DateTimeField(blank=True, null=True)),
            ],
            options={
                "verbose_name": "comment",
                "verbose_name_plural": "comments",
            },
        ),
        migrations.CreateModel(
            name="Issue",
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
                ("number", models.PositiveIntegerField(editable=False)),
                (
                    "identifier",
                    models.CharField(editable=False, max_length=30, unique=True, verbose_name="ID"),
                ),
                ("title", models.CharField(max_length=500, verbose_name="title")),
                ("description", models.TextField(blank=True, verbose_name="description")),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("backlog", "Backlog"),
                            ("todo", "To do"),
                            ("in_progress", "In progress"),
                            ("in_review", "In review"),
                            ("blocked", "Blocked"),
                            ("done", "Done"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="backlog",
                        max_length=20,
                        verbose_name="status",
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
                    "rank",
                    models.GeneratedField(
                        db_persist=True,
                        expression=models.Case(
                            models.When(priority="critical", then=0),
                            models.When(priority="high", then=1),
                            models.When(priority="medium", then=2),
                            default=3,
                        ),
                        output_field=models.SmallIntegerField(),
                    ),
                ),
                ("due_at", models.DateTimeField(blank=True, null=True, verbose_name="due")),
                (
                    "billing_code",
                    models.CharField(blank=True, max_length=200, verbose_name="billing code"),
                ),
                ("request_depth", models.PositiveIntegerField(default=0)),
                ("execution_policy", models.JSONField(blank=True, null=True)),
                ("execution_state", models.JSONField(blank=True, null=True)),
                ("unblock_descriptor", models.JSONField(blank=True, null=True)),
                ("origin_kind", models.CharField(default="manual", max_length=40)),
                ("origin_id", models.CharField(blank=True, max_length=200)),
                ("idempotency_key", models.CharField(blank=True, max_length=255)),
                ("started_at", models.DateTimeField(blank=True, null=True, verbose_name="started")),
                (
                    "completed_at",
                    models.DateTimeField(blank=True, null=True, verbose_name="finished"),
                ),
                ("cancelled_at", models.DateTimeField(blank=True, null=True)),
                ("hidden_at", models.DateTimeField(blank=True, null=True)),
                (
                    "eviction",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("handed_off", "Handed Off"),
                            ("reassigned", "Reassigned"),
                            ("issue_cancelled", "Cancelled"),
                        ],
                        max_length=20,
                    ),
                ),
                ("reopened_by_run_id", models.UUIDField(blank=True, null=True)),
                ("has_news", models.BooleanField(default=False)),
                ("chain_depth", models.PositiveIntegerField(default=0)),
                ("unattended_runs", models.PositiveIntegerField(default=0)),
                ("unattended_runs_below", models.PositiveIntegerField(default=0)),
            ],
            options={
                "verbose_name": "task",
                "verbose_name_plural": "tasks",
            },
        ),
        migrations.CreateModel(
            name="Label",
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
                ("name", models.CharField(max_length=48, verbose_name="name")),
                ("color", models.CharField(max_length=7, verbose_name="colour")),
            ],
            options={
                "verbose_name": "label",
                "verbose_name_plural": "labels",
            },
        ),
    ]
