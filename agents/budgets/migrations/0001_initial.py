import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import companies.base.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("approvals", "0001_initial"),
        ("issues", "0001_initial"),
        ("org", "0001_initial"),
        ("planning", "0001_initial"),
        ("runs", "0001_initial"),
        ("staff", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="CostEvent",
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
                ("provider", models.CharField(blank=True, max_length=200)),
                ("biller", models.CharField(blank=True, max_length=200)),
                ("model", models.CharField(blank=True, max_length=200)),
                ("input_tokens", models.BigIntegerField(default=0)),
                ("cached_input_tokens", models.BigIntegerField(default=0)),
                ("cache_write_tokens", models.BigIntegerField(default=0)),
                ("output_tokens", models.BigIntegerField(default=0)),
                ("unpriced_tokens", models.BigIntegerField(default=0)),
                ("estimated_micros", models.BigIntegerField(default=0)),
                ("subscription_micros", models.BigIntegerField(default=0)),
                (
                    "agent",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="costs",
                        to="staff.agent",
                    ),
                ),
                (
                    "issue",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="costs",
                        to="issues.issue",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="planning.project",
                    ),
                ),
                (
                    "goal",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="planning.goal",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="costs",
                        to="runs.run",
                    ),
                ),
                ("billing_type", models.CharField(default="unknown", max_length=40)),
                ("billing_code", models.CharField(blank=True, max_length=200)),
                ("note", models.CharField(blank=True, max_length=300)),
                (
                    "micros",
                    models.BigIntegerField(
                        help_text="Empty when the model has no price", null=True
                    ),
                ),
                (
                    "basis",
                    models.CharField(
                        choices=[
                            ("reported", "Reported"),
                            ("estimated", "Estimated"),
                            ("unpriced", "Unpriced"),
                            ("approved", "Approved spend"),
                        ],
                        max_length=10,
                    ),
                ),
                ("is_metered", models.BooleanField(default=False)),
                ("occurred_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "verbose_name": "cost",
                "verbose_name_plural": "costs",
                "indexes": [
                    models.Index(
                        fields=["company", "occurred_at"], name="budgets_cos_company_0059e8_idx"
                    ),
                    models.Index(
                        condition=models.Q(("unpriced_tokens", 0), _negated=True),
                        fields=["model"],
                        name="unpriced_costs",
                    ),
                    models.Index(
                        condition=models.Q(("basis", "approved")),
                        fields=["company", "basis", "occurred_at"],
                        name="approved_costs",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Tally",
            fields=[
                ("provider", models.CharField(blank=True, max_length=200)),
                ("biller", models.CharField(blank=True, max_length=200)),
                ("model", models.CharField(blank=True, max_length=200)),
                ("input_tokens", models.BigIntegerField(default=0)),
                ("cached_input_tokens", models.BigIntegerField(default=0)),
                ("cache_write_tokens", models.BigIntegerField(default=0)),
                ("output_tokens", models.BigIntegerField(default=0)),
                ("unpriced_tokens", models.BigIntegerField(default=0)),
                ("estimated_micros", models.BigIntegerField(default=0)),
                ("subscription_micros", models.BigIntegerField(default=0)),
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                (
                    "company",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="org.company",
                    ),
                ),
                ("dimension", models.CharField(max_length=12)),
                ("subject", models.UUIDField()),
                (
                    "period",
                    models.CharField(choices=[("day", "Day"), ("month", "Month")], max_length=5),
                ),
                ("start", models.DateField()),
                ("micros", models.BigIntegerField(default=0)),
            ],
            options={
                "indexes": [
                    models.Index(
                        fields=["subject", "dimension", "period", "start"],
                        name="budgets_tal_subject_40916b_idx",
                    ),
                    models.Index(
                        condition=models.Q(("dimension", "issue")),
                        fields=[
                            "company",
                            "dimension",
                            "period",
                            "start",
                            "subject",
                            "micros",
                            "unpriced_tokens",
                        ],
                        name="task_tallies",
                    ),
                ],
                "constraints": [
                    models.UniqueConstraint(
                        fields=(
                            "company",
                            "dimension",
                            "period",
                            "start",
                            "subject",
                            "provider",
                            "biller",
                            "model",
                        ),
                        name="one_tally",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Limit",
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
                    "scope_type",
                    models.CharField(
                        choices=[
                            ("company", "Company"),
                            ("agent", "Agent"),
                            ("project", "Project"),
                            ("issue", "Task"),
                        ],
                        max_length=20,
                    ),
                ),
                ("scope_id", models.UUIDField()),
                (
                    "agent",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="staff.agent",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="planning.project",
                    ),
                ),
                (
                    "issue",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="issues.issue",
                    ),
                ),
                (
                    "window",
                    models.CharField(
                        choices=[
                            ("calendar_month_utc", "Each month"),
                            ("lifetime", "In all"),
                            ("per_run", "Each run"),
                        ],
                        default="calendar_month_utc",
                        max_length=20,
                    ),
                ),
                ("micros", models.BigIntegerField(default=0, help_text="0 is no limit")),
                ("extra_micros", models.BigIntegerField(default=0)),
                ("extra_month", models.DateField(null=True)),
                ("warn_percent", models.PositiveSmallIntegerField(default=80)),
                ("hard_stop_enabled", models.BooleanField(default=True)),
                ("counts_subscriptions", models.BooleanField(default=True)),
                ("given_by_agent_id", models.UUIDField(null=True)),
                (
                    "sub_tasks",
                    models.ManyToManyField(related_name="covering_limits", to="issues.issue"),
                ),
            ],
            options={
                "verbose_name": "budget",
                "verbose_name_plural": "budgets",
                "constraints": [
                    models.UniqueConstraint(fields=("scope_id", "window"), name="one_limit")
                ],
            },
        ),
        migrations.CreateModel(
            name="Incident",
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
                    "limit",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="incidents",
                        to="budgets.limit",
                    ),
                ),
                (
                    "threshold",
                    models.CharField(
                        choices=[("soft", "Nearly spent"), ("hard", "Spent")], max_length=4
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("open", "Open"),
                            ("resolved", "Resolved"),
                            ("dismissed", "Dismissed"),
                        ],
                        default="open",
                        max_length=10,
                    ),
                ),
                ("month", models.DateField(null=True)),
                ("limit_micros", models.BigIntegerField()),
                ("observed_micros", models.BigIntegerField()),
                (
                    "approval",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="incident",
                        to="approvals.approval",
                    ),
                ),
                (
                    "agent",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="staff.agent",
                    ),
                ),
                (
                    "issue",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="issues.issue",
                    ),
                ),
                ("ended_at", models.DateTimeField(null=True)),
            ],
            options={
                "verbose_name": "budget incident",
                "verbose_name_plural": "budget incidents",
                "indexes": [
                    models.Index(
                        condition=models.Q(("ended_at", None)),
                        fields=["company"],
                        name="standing_incidents",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Price",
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
                ("model", models.CharField(max_length=200, unique=True, verbose_name="model")),
                ("input_tokens", models.BigIntegerField(verbose_name="input")),
                (
                    "cached_input_tokens",
                    models.BigIntegerField(null=True, verbose_name="cached input"),
                ),
                (
                    "cache_write_tokens",
                    models.BigIntegerField(null=True, verbose_name="cache write"),
                ),
                ("output_tokens", models.BigIntegerField(verbose_name="output")),
            ],
            options={
                "verbose_name": "price",
                "verbose_name_plural": "prices",
            },
        ),
    ]
