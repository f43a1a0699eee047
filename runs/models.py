from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from agents.wakes.models import Reason, Source
from companies.base.models import CompanyRecord, Record


class Stop(models.TextChoices):
    """Why Paperclip ended a run."""

    CANCELLED = "cancelled", _("A person stopped this run.")
    INTERRUPTED = "interrupted", _("A person interrupted this run with a message.")
    PAUSED = "agent_paused", _("The agent was paused.")
    TERMINATED = "agent_terminated", _("The agent was terminated.")
    COMPANY_STOPPED = "company_stopped", _("The company was stopped.")
    BUDGET = "budget_spent", _("The budget is spent.")
    REASSIGNED = "reassigned", _("The task went to someone else.")
    ISSUE_CANCELLED = "issue_cancelled", _("The task was cancelled.")
    HANDED_OFF = "handed_off", _("The agent handed its task on.")
    LINGERED = "lingered", _("The program gave its result and did not exit.")
    TIMEOUT = "timeout", _("The run reached its time limit.")
    MEMORY = "memory_limit", _("The run used more memory than its limit.")
    LOG_CAP = "log_limit", _("The run printed more than the log limit.")
    SHUTDOWN = "shutdown", _("Paperclip shut down. The work resumes when it starts.")
    NOTHING_TO_DO = "nothing_to_do", _("By its turn there was nothing left to do.")


class Run(CompanyRecord):
    ENTITY_TYPE = "heartbeat_run"

    class Status(models.TextChoices):
        QUEUED = "queued", _("Queued")
        RUNNING = "running", _("Running")
        SUCCEEDED = "succeeded", _("Succeeded")
        FAILED = "failed", _("Failed")
        TIMED_OUT = "timed_out", _("Timed out")
        CANCELLED = "cancelled", _("Stopped")

    LIVE = (Status.QUEUED, Status.RUNNING)

    agent = models.ForeignKey(
        "staff.Agent", models.CASCADE, related_name="runs", verbose_name=_("agent"), db_index=False
    )
    issue = models.ForeignKey(
        "issues.Issue", models.SET_NULL, null=True, related_name="runs", verbose_name=_("task")
    )
    status = models.CharField(_("status"), max_length=20, choices=Status, default=Status.QUEUED)
    invocation_source = models.CharField(_("woken by"), max_length=20, choices=Source)
    trigger_detail = models.CharField(max_length=20, blank=True)
    context = models.JSONField(default=dict)
    retry_of = models.ForeignKey("self", models.SET_NULL, null=True, related_name="retries")
    # The error codes of the runs that this one continues, oldest first.
    earlier_causes = models.JSONField(default=list)

    runs_alone = models.BooleanField(default=False)

    # While queued: whether the gate should look at it, and why it last said no.
    is_ready = models.BooleanField(default=True)
    hold = models.CharField(max_length=30, blank=True)
    hold_message = models.TextField(blank=True)

    # Where it runs or, while queued, the only host that may take it.
    host = models.CharField(_("host"), max_length=255, blank=True)
    adapter_type = models.CharField(max_length=60, blank=True)
    # What the supervisor needs to follow the run: an `engine.terms.Terms`.
    terms = models.JSONField(default=dict)
    started_at = models.DateTimeField(_("started"), null=True)
    stop_reason = models.CharField(max_length=30, choices=Stop, blank=True)
    stop_message = models.TextField(blank=True)
    stop_requested_at = models.DateTimeField(null=True)

    # How much of each spool is stored, which is where a new supervisor carries on.
    stdout_offset = models.BigIntegerField(default=0)
    stderr_offset = models.BigIntegerField(default=0)
    log_bytes = models.BigIntegerField(default=0)
    is_log_expired = models.BooleanField(default=False)
    event_count = models.PositiveIntegerField(default=0)
    last_output_at = models.DateTimeField(null=True)

    finished_at = models.DateTimeField(_("finished"), null=True)
    exit_code = models.IntegerField(_("exit code"), null=True)
    error = models.TextField(_("error"), blank=True)
    error_code = models.CharField(max_length=40, blank=True)
    stdout_excerpt = models.TextField(blank=True)
    stderr_excerpt = models.TextField(blank=True)
    usage = models.JSONField(null=True)
    result = models.JSONField(null=True)
    session_id_before = models.CharField(max_length=500, blank=True)
    session_id_after = models.CharField(max_length=500, blank=True)

    class Meta:
        verbose_name = _("run")
        verbose_name_plural = _("runs")
        constraints = [
            models.UniqueConstraint(
                fields=["issue"], condition=Q(status="running"), name="one_live_run_per_issue"
            ),
            models.UniqueConstraint(
                fields=["agent", "issue"],
                condition=Q(status="queued", runs_alone=False),
                name="one_queued_run",
            ),
        ]
        indexes = [
            models.Index(fields=["company", "-created_at"]),
            models.Index(fields=["company", "status", "-created_at"]),
            models.Index(fields=["company", "invocation_source", "-created_at"]),
            models.Index(fields=["agent", "-created_at"]),
            models.Index(fields=["status", "agent"]),
        ]

    def __str__(self) -> str:
        return _("Run %(id)s") % {"id": self.pk.hex[-6:]}

    @property
    def is_live(self) -> bool:
        return self.status in self.LIVE

    @property
    def woken_by(self) -> str:
        label = dict(Reason.choices).get(self.context.get("wakeReason"))
        return str(label or self.get_invocation_source_display())


class LogChunk(models.Model):
    """Bytes `start` to `end` of a run's log: JSON lines, compressed with Zstandard."""

    id = models.BigAutoField(primary_key=True)
    run = models.ForeignKey(Run, models.CASCADE, related_name="chunks", db_index=False)
    start = models.BigIntegerField()
    end = models.BigIntegerField()
    data = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "end"], name="one_chunk_per_place")]


class RunEvent(models.Model):
    """A step in a run's life, or an entry of its transcript."""

    id = models.BigAutoField(primary_key=True)
    run = models.ForeignKey(Run, models.CASCADE, related_name="events", db_index=False)
    seq = models.PositiveIntegerField()
    event_type = models.CharField(max_length=30)
    stream = models.CharField(max_length=10, default="system")
    level = models.CharField(max_length=10, default="info")
    message = models.TextField(blank=True)
    payload = models.JSONField(null=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "seq"], name="one_event_per_seq")]


class Session(CompanyRecord):
    """The runtime's conversation that the agent's next run on this issue resumes."""

    agent = models.ForeignKey(
        "staff.Agent", models.CASCADE, related_name="sessions", db_index=False
    )
    issue = models.ForeignKey("issues.Issue", models.CASCADE, null=True, related_name="sessions")
    session_id = models.CharField(max_length=500, blank=True)
    # A digest of the host, runtime, folder and instructions. A change ends the session.
    fingerprint = models.CharField(max_length=64)
    state = models.JSONField(default=dict)
    context_tokens = models.BigIntegerField(default=0)
    # The last run's closing words, which are the hand-over note for a fresh session.
    summary = models.TextField(blank=True)
    seen_until = models.DateTimeField()
    failures = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["agent", "issue"], name="one_session_per_issue"),
            models.UniqueConstraint(
                fields=["agent"], condition=Q(issue=None), name="one_session_without_issue"
            ),
        ]
        indexes = [models.Index(fields=["agent", "-updated_at"])]


class ProviderLimit(Record):
    """A model provider has told this account to wait."""

    account = models.CharField(max_length=64)
    model = models.CharField(max_length=200, blank=True)
    until = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["account", "model"], name="one_wait")]


class Host(Record):
    """A machine that runs agents. Its supervisor keeps `updated_at` fresh."""

    name = models.CharField(_("name"), max_length=100, unique=True)
    max_runs = models.PositiveIntegerField(_("most runs at once"), default=0)
    runtimes = models.JSONField(_("runtimes"), default=list)

    class Meta:
        verbose_name = _("host")
        verbose_name_plural = _("hosts")

    def __str__(self) -> str:
        return self.name
