"""What a Python agent takes and gives. A confined job imports its file and says."""

import threading
import time
from dataclasses import dataclass, field
from functools import lru_cache
from uuid import UUID

from django.utils.translation import gettext as _

from agents.staff.models import Agent
from companies.base.api.wire import Json
from companies.base.errors import AgainstRule
from companies.vault.concealment import conceal
from runs.adapters.base import Failure
from runs.adapters.python import PythonAdapter, source_file
from runs.engine.setup_check import trial_of

LOADING_SECONDS = 20
# A module that the file imports can change unseen, so a reading that is in doubt lasts this long.
DOUBT_SECONDS = 5


@dataclass(frozen=True)
class Signature:
    name: str
    description: str
    input: Json  # a JSON Schema, without the fields that the operator has fixed
    output: Json
    secret_fields: list[str]
    fixed_fields: list[str]


@dataclass
class _Reading:
    lock: threading.Lock = field(default_factory=threading.Lock)
    stamp: object = None
    at: float = 0
    outcome: Signature | str = ""


@lru_cache(maxsize=1000)
def _reading_of(agent_id: UUID) -> _Reading:
    return _Reading()


def signature_of(agent: Agent, *, in_doubt: bool = False) -> Signature:
    """Read again when the file or the settings have changed. Call it outside any transaction."""
    if agent.adapter_type != PythonAdapter.name:
        problem = _("%(name)s is not a Python agent, so it takes no input. Give it a task instead.")
        raise AgainstRule(problem % {"name": agent})
    if agent.status == Agent.Status.PENDING_APPROVAL:  # nobody has vouched for its file yet
        raise AgainstRule(
            _("%(name)s is not hired yet. Decide the request first.") % {"name": agent}
        )
    config, reading = agent.effective_config, _reading_of(agent.pk)
    try:
        file = source_file(config).stat()
    except Failure as failure:
        raise AgainstRule(failure.message) from failure
    stamp = (config, file.st_mtime_ns, file.st_size)
    with reading.lock:
        is_old = time.monotonic() - reading.at > DOUBT_SECONDS
        if reading.stamp != stamp or (is_old and (in_doubt or isinstance(reading.outcome, str))):
            try:
                reading.outcome = _read(agent.company_id, config)
            except Failure as failure:
                reading.outcome = conceal(agent.company_id, failure.message)
            reading.stamp, reading.at = stamp, time.monotonic()
        if isinstance(reading.outcome, str):
            raise AgainstRule(reading.outcome)
        return reading.outcome


def _read(company_id: UUID, config: Json) -> Signature:
    adapter = PythonAdapter()
    with trial_of(adapter, company_id, config) as trial:
        done = trial.job.perform(trial.plan, LOADING_SECONDS)
    reader = adapter.reader({})
    for line in done.stdout.split("\n"):
        list(reader.read_line(line))
    if done.exit_code is None and not reader.has_result:
        problem = _("The agent's file took more than %(n)s seconds to load.")
        raise AgainstRule(problem % {"n": LOADING_SECONDS})
    if reader.output is None:
        raise reader.failure or reader.explain_exit(done.exit_code, done.stderr)
    told, fixed = conceal(company_id, reader.output), list(config.get("input") or {})
    schema = told["input"]
    schema["properties"] = {k: v for k, v in schema.get("properties", {}).items() if k not in fixed}
    schema["required"] = [name for name in schema.get("required", []) if name not in fixed]
    secrets = [name for name in told["secretFields"] if name not in fixed]
    return Signature(told["name"], told["description"], schema, told["output"], secrets, fixed)
