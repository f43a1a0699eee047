import datetime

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
        ("runs", "0001_initial"),
        ("staff", "0001_initial"),
    ]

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
                    "company",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="org.company",
                        verbose_name="company",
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
                            ("undelivered", "Notices do not get through"),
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
                (
                    "agent",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="alerts",
                        to="staff.agent",
                    ),
                ),
                (
                    "issue",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="alerts",
                        to="issues.issue",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="alerts",
                        to="runs.run",
                    ),
                ),
                (
                    "page",
                    models.CharField(
                        blank=True, help_text="The path at which it is mended", max_length=200
                    ),
                ),
                ("closed_at", models.DateTimeField(null=True)),
                ("is_dismissed", models.BooleanField(default=False)),
            ],
            options={
                "verbose_name": "alert",
                "verbose_name_plural": "alerts",
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("closed_at__isnull", True)),
                        fields=("company", "kind", "subject"),
                        name="one_open_alert",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Channel",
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
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("email", "Email"),
                            ("chat", "Slack, Teams, Discord, Telegram and others"),
                            ("webhook", "Signed webhook"),
                            ("openclaw", "OpenClaw"),
                        ],
                        max_length=10,
                        verbose_name="kind",
                    ),
                ),
                (
                    "member",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="channel",
                        to="org.member",
                    ),
                ),
                ("address", companies.vault.fields.SealedJSONField(editable=False, null=True)),
                ("secret", companies.vault.fields.SealedJSONField(editable=False, null=True)),
                (
                    "destination",
                    models.CharField(blank=True, max_length=300, verbose_name="goes to"),
                ),
                ("enabled", models.BooleanField(default=True, verbose_name="switched on")),
                ("timings", models.JSONField(default=dict)),
                (
                    "digest_at",
                    models.TimeField(
                        default=datetime.time(8, 0), verbose_name="send the digest at"
                    ),
                ),
                (
                    "timezone",
                    models.CharField(default="UTC", max_length=64, verbose_name="time zone"),
                ),
                ("cursor", models.BigIntegerField(default=0, editable=False)),
                ("claimed_until", models.DateTimeField(editable=False, null=True)),
                ("retry_at", models.DateTimeField(editable=False, null=True)),
            ],
            options={
                "verbose_name": "notice channel",
                "verbose_name_plural": "notice channels",
            },
        ),
        migrations.CreateModel(
            name="Delivery",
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
                    "channel",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="deliveries",
                        to="notices.channel",
                        verbose_name="channel",
                    ),
                ),
                ("title", models.CharField(max_length=500, verbose_name="notice")),
                ("notices", models.JSONField()),
                ("left_out", models.PositiveIntegerField(default=0)),
                ("is_test", models.BooleanField(default=False)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("kept", "Kept for the digest"),
                            ("pending", "Waiting"),
                            ("sent", "Sent"),
                            ("failed", "Failed"),
                        ],
                        default="pending",
                        max_length=10,
                        verbose_name="status",
                    ),
                ),
                ("due_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("attempts", models.PositiveSmallIntegerField(default=0, verbose_name="tries")),
                ("error", models.TextField(blank=True, verbose_name="problem")),
            ],
            options={
                "verbose_name": "delivery",
                "verbose_name_plural": "deliveries",
                "indexes": [
                    models.Index(fields=["status", "due_at"], name="notices_del_status_3a6e31_idx"),
                    models.Index(
                        fields=["channel", "status", "due_at"],
                        name="notices_del_channel_565318_idx",
                    ),
                    models.Index(
                        fields=["company", "-created_at"], name="notices_del_company_1315a2_idx"
                    ),
                ],
            },
        ),
    ]
