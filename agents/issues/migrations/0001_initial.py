import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import companies.base.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("org", "0001_initial"),
        ("planning", "0001_initial"),
        ("staff", "0001_initial"),
    ]

    operations = [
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
                (
                    "company",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="org.company",
                        verbose_name="company",
                    ),
                ),
                ("name", models.CharField(max_length=48, verbose_name="name")),
                ("color", models.CharField(max_length=7, verbose_name="colour")),
            ],
            options={
                "verbose_name": "label",
                "verbose_name_plural": "labels",
                "constraints": [
                    models.UniqueConstraint(fields=("company", "name"), name="one_label_name")
                ],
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
                (
                    "company",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="org.company",
                        verbose_name="company",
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
                (
                    "assignee_agent",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="issues",
                        to="staff.agent",
                        verbose_name="agent",
                    ),
                ),
                (
                    "assignee_user",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="issues",
                        to=settings.AUTH_USER_MODEL,
                        verbose_name="person",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="issues",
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
                        related_name="issues",
                        to="planning.goal",
                        verbose_name="goal",
                    ),
                ),
                (
                    "parent",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="children",
                        to="issues.issue",
                        verbose_name="part of",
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
                ("author_ids", models.JSONField(blank=True, editable=False, null=True)),
                ("unblock_descriptor", models.JSONField(blank=True, null=True)),
                (
                    "wake_at",
                    models.DateTimeField(blank=True, null=True, verbose_name="wake its agent at"),
                ),
                ("parts", models.PositiveIntegerField(default=0, editable=False)),
                (
                    "created_by_agent",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="staff.agent",
                    ),
                ),
                (
                    "created_by_user",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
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
                            ("interrupted", "Interrupted"),
                        ],
                        max_length=20,
                    ),
                ),
                ("reopened_by_run_id", models.UUIDField(blank=True, null=True)),
                ("has_news", models.BooleanField(default=False)),
                (
                    "root",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="issues.issue",
                    ),
                ),
                ("chain_depth", models.PositiveIntegerField(default=0)),
                ("unattended_runs", models.PositiveIntegerField(default=0)),
                ("unattended_runs_below", models.PositiveIntegerField(default=0)),
                (
                    "blocked_by",
                    models.ManyToManyField(
                        blank=True,
                        related_name="blocks",
                        to="issues.issue",
                        verbose_name="blocked by",
                    ),
                ),
                (
                    "labels",
                    models.ManyToManyField(
                        blank=True, related_name="issues", to="issues.label", verbose_name="labels"
                    ),
                ),
            ],
            options={
                "verbose_name": "task",
                "verbose_name_plural": "tasks",
                "indexes": [
                    models.Index(
                        fields=["company", "rank", "-number", "updated_at"],
                        name="issues_issu_company_407132_idx",
                    ),
                    models.Index(
                        fields=["company", "status", "hidden_at", "rank", "-number"],
                        name="issues_issu_company_9a7b62_idx",
                    ),
                    models.Index(
                        condition=models.Q(("assignee_agent__isnull", False)),
                        fields=[
                            "company",
                            "assignee_agent",
                            "rank",
                            "-number",
                            "status",
                            "hidden_at",
                        ],
                        name="issues_by_assignee_agent",
                    ),
                    models.Index(
                        condition=models.Q(("assignee_user__isnull", False)),
                        fields=[
                            "company",
                            "assignee_user",
                            "rank",
                            "-number",
                            "status",
                            "hidden_at",
                        ],
                        name="issues_by_assignee_user",
                    ),
                    models.Index(
                        condition=models.Q(("parent__isnull", False)),
                        fields=["company", "parent", "rank", "-number", "status", "hidden_at"],
                        name="issues_by_parent",
                    ),
                    models.Index(
                        condition=models.Q(("project__isnull", False)),
                        fields=["company", "project", "rank", "-number", "status", "hidden_at"],
                        name="issues_by_project",
                    ),
                    models.Index(
                        condition=models.Q(("goal__isnull", False)),
                        fields=["company", "goal", "rank", "-number", "status", "hidden_at"],
                        name="issues_by_goal",
                    ),
                    models.Index(
                        condition=models.Q(("due_at__isnull", False)),
                        fields=["company", "rank", "-number", "due_at"],
                        name="issues_due",
                    ),
                    models.Index(
                        condition=models.Q(("origin_kind", "manual"), _negated=True),
                        fields=["company", "origin_kind", "rank", "-number"],
                        name="issues_by_origin_kind",
                    ),
                    models.Index(
                        condition=models.Q(("origin_kind", "manual"), _negated=True),
                        fields=["company", "origin_id", "rank", "-number"],
                        name="issues_by_origin_id",
                    ),
                    models.Index(
                        fields=["company", "-number"], name="issues_issu_company_9471e6_idx"
                    ),
                    models.Index(
                        fields=["company", "-updated_at"], name="issues_issu_company_ebb3f8_idx"
                    ),
                    models.Index(
                        fields=["company", "status", "-number"],
                        name="issues_issu_company_d9ff7e_idx",
                    ),
                    models.Index(
                        condition=models.Q(("completed_at__isnull", False)),
                        fields=["company", "completed_at"],
                        name="issues_finished",
                    ),
                    models.Index(
                        fields=["company", "title"], name="issues_issu_company_d07893_idx"
                    ),
                    models.Index(
                        fields=["assignee_agent", "status"], name="issues_issu_assigne_0299c8_idx"
                    ),
                    models.Index(
                        fields=["project", "goal", "status"], name="issues_issu_project_f5e32d_idx"
                    ),
                ],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("idempotency_key", ""), _negated=True),
                        fields=("company", "idempotency_key"),
                        name="one_issue_per_key",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(
                            ("assignee_agent", None), ("assignee_user", None), _connector="OR"
                        ),
                        name="one_assignee",
                    ),
                ],
            },
        ),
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
                    "issue",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="comments",
                        to="issues.issue",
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
                (
                    "author_agent",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="staff.agent",
                    ),
                ),
                (
                    "author_user",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("deleted_at", models.DateTimeField(blank=True, null=True)),
            ],
            options={
                "verbose_name": "comment",
                "verbose_name_plural": "comments",
                "indexes": [
                    models.Index(
                        fields=["issue", "created_at"], name="issues_comm_issue_i_735f12_idx"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Document",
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
                ("author_name", models.CharField(max_length=300, verbose_name="by")),
                (
                    "created_by_agent",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="staff.agent",
                    ),
                ),
                (
                    "created_by_user",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "issue",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="documents",
                        to="issues.issue",
                    ),
                ),
                ("key", models.CharField(max_length=64, verbose_name="key")),
                ("title", models.CharField(blank=True, max_length=200, verbose_name="title")),
                ("format", models.CharField(default="markdown", max_length=20)),
                ("body", models.TextField(verbose_name="text")),
                ("latest_revision_id", models.UUIDField()),
                (
                    "latest_revision_number",
                    models.PositiveIntegerField(default=0, verbose_name="revision"),
                ),
            ],
            options={
                "verbose_name": "document",
                "verbose_name_plural": "documents",
                "indexes": [
                    models.Index(fields=["company", "-id"], name="issues_docu_company_45dba6_idx")
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("issue", "key"), name="one_document_key")
                ],
            },
        ),
        migrations.CreateModel(
            name="DocumentRevision",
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
                ("author_name", models.CharField(max_length=300, verbose_name="by")),
                (
                    "created_by_agent",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="staff.agent",
                    ),
                ),
                (
                    "created_by_user",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "document",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="revisions",
                        to="issues.document",
                    ),
                ),
                ("revision_number", models.PositiveIntegerField(verbose_name="revision")),
                ("title", models.CharField(blank=True, max_length=200, verbose_name="title")),
                ("body", models.TextField(verbose_name="text")),
                (
                    "change_summary",
                    models.CharField(blank=True, max_length=500, verbose_name="what changed"),
                ),
            ],
            options={
                "verbose_name": "revision",
                "verbose_name_plural": "revisions",
                "constraints": [
                    models.UniqueConstraint(
                        fields=("document", "revision_number"), name="one_revision_number"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Attachment",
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
                ("author_name", models.CharField(max_length=300, verbose_name="by")),
                (
                    "created_by_agent",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="staff.agent",
                    ),
                ),
                (
                    "created_by_user",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "issue",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="attachments",
                        to="issues.issue",
                    ),
                ),
                (
                    "comment",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="attachments",
                        to="issues.comment",
                    ),
                ),
                ("file", models.FileField(max_length=200, upload_to="")),
                ("original_filename", models.CharField(max_length=255, verbose_name="name")),
                ("content_type", models.CharField(max_length=130, verbose_name="type")),
                ("byte_size", models.PositiveIntegerField(verbose_name="size")),
                ("sha256", models.CharField(max_length=64)),
            ],
            options={
                "verbose_name": "attachment",
                "verbose_name_plural": "attachments",
                "indexes": [
                    models.Index(fields=["company", "-id"], name="issues_atta_company_69d285_idx")
                ],
            },
        ),
        migrations.CreateModel(
            name="WorkProduct",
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
                ("author_name", models.CharField(max_length=300, verbose_name="by")),
                (
                    "created_by_agent",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="staff.agent",
                    ),
                ),
                (
                    "created_by_user",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "issue",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="work_products",
                        to="issues.issue",
                    ),
                ),
                (
                    "type",
                    models.CharField(
                        choices=[
                            ("preview_url", "Preview"),
                            ("runtime_service", "Running service"),
                            ("pull_request", "Pull request"),
                            ("branch", "Branch"),
                            ("commit", "Commit"),
                            ("artifact", "File"),
                            ("document", "Document"),
                        ],
                        max_length=20,
                        verbose_name="kind",
                    ),
                ),
                ("provider", models.CharField(max_length=200, verbose_name="provider")),
                ("external_id", models.CharField(blank=True, max_length=200)),
                ("title", models.CharField(max_length=500, verbose_name="title")),
                ("url", models.CharField(blank=True, max_length=2000, verbose_name="link")),
                ("summary", models.TextField(blank=True, verbose_name="summary")),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("active", "Active"),
                            ("ready_for_review", "Ready for review"),
                            ("approved", "Approved"),
                            ("changes_requested", "Changes requested"),
                            ("merged", "Merged"),
                            ("closed", "Closed"),
                            ("failed", "Failed"),
                            ("archived", "Archived"),
                            ("draft", "Draft"),
                        ],
                        default="active",
                        max_length=20,
                        verbose_name="status",
                    ),
                ),
                (
                    "review_state",
                    models.CharField(
                        choices=[
                            ("none", "None"),
                            ("needs_board_review", "Needs a person's review"),
                            ("approved", "Approved"),
                            ("changes_requested", "Changes requested"),
                        ],
                        default="none",
                        max_length=20,
                        verbose_name="review",
                    ),
                ),
                (
                    "health_status",
                    models.CharField(
                        choices=[
                            ("unknown", "Unknown"),
                            ("healthy", "Healthy"),
                            ("unhealthy", "Unhealthy"),
                        ],
                        default="unknown",
                        max_length=20,
                    ),
                ),
                ("is_primary", models.BooleanField(default=False, verbose_name="primary")),
                ("metadata", models.JSONField(blank=True, null=True)),
            ],
            options={
                "verbose_name": "work product",
                "verbose_name_plural": "work products",
                "indexes": [
                    models.Index(fields=["company", "-id"], name="issues_work_company_44478f_idx"),
                    models.Index(
                        fields=["company", "review_state", "created_at"],
                        name="issues_work_company_3ae894_idx",
                    ),
                ],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("is_primary", True)),
                        fields=("issue", "type"),
                        name="one_primary_product",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Interaction",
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
                ("author_name", models.CharField(max_length=300, verbose_name="by")),
                (
                    "created_by_agent",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="staff.agent",
                    ),
                ),
                (
                    "created_by_user",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "issue",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="interactions",
                        to="issues.issue",
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("suggest_tasks", "Suggested tasks"),
                            ("ask_user_questions", "Questions"),
                            ("request_confirmation", "Confirmation"),
                            ("request_checkbox_confirmation", "Choice to confirm"),
                        ],
                        max_length=40,
                        verbose_name="kind",
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("pending", "Waiting"),
                            ("accepted", "Accepted"),
                            ("rejected", "Rejected"),
                            ("answered", "Answered"),
                            ("cancelled", "Withdrawn"),
                            ("expired", "Expired"),
                        ],
                        default="pending",
                        max_length=20,
                        verbose_name="status",
                    ),
                ),
                ("title", models.CharField(blank=True, max_length=240, verbose_name="title")),
                ("summary", models.TextField(blank=True, verbose_name="summary")),
                ("payload", models.JSONField()),
                ("result", models.JSONField(blank=True, null=True)),
                (
                    "continuation_policy",
                    models.CharField(
                        choices=[
                            ("none", "None"),
                            ("wake_assignee", "Wake"),
                            ("wake_assignee_on_accept", "Wake On Accept"),
                        ],
                        max_length=30,
                    ),
                ),
                (
                    "resolver_policy",
                    models.CharField(
                        choices=[
                            ("anyone", "Anyone"),
                            ("not_creator", "Not Creator"),
                            ("human_only", "Human Only"),
                        ],
                        max_length=20,
                    ),
                ),
                ("idempotency_key", models.CharField(blank=True, max_length=255)),
                (
                    "addressee_agent",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="staff.agent",
                    ),
                ),
                (
                    "resolved_by_agent",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="staff.agent",
                    ),
                ),
                (
                    "resolved_by_user",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("resolved_at", models.DateTimeField(blank=True, null=True)),
            ],
            options={
                "verbose_name": "question",
                "verbose_name_plural": "questions",
                "indexes": [
                    models.Index(
                        fields=["company", "status", "created_at"],
                        name="issues_inte_company_1face8_idx",
                    )
                ],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("idempotency_key", ""), _negated=True),
                        fields=("issue", "idempotency_key"),
                        name="one_interaction_per_key",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="SearchEntry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "issue",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="search_entries",
                        to="issues.issue",
                    ),
                ),
                (
                    "source_id",
                    models.UUIDField(
                        help_text="The issue, comment or document that the text is from"
                    ),
                ),
                ("is_title", models.BooleanField(default=False)),
                ("text", models.TextField()),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("source_id", "is_title"), name="one_search_entry"
                    )
                ],
            },
        ),
    ]
