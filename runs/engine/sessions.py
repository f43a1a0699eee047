"""Which conversation a run resumes, and what is kept of it for the next."""

import hashlib
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from django.conf import settings

from companies.base.api.wire import Json
from companies.base.prepared import prepared
from runs.adapters.base import Cause, Reader
from runs.engine.terms import Terms
from runs.models import Run, Session

MAX_CONTEXT_TOKENS = 150_000
# A session that fails this often in a row is given up, whatever the error says.
MAX_FAILURES = 2
MAX_SUMMARY = 4000
_UNEXPLAINED = (Cause.EXIT, Cause.NO_RESULT)


@dataclass(frozen=True)
class Recollection:
    session_id: str = ""
    state: Json = field(default_factory=dict)
    seen_until: datetime | None = None
    hand_over: str = ""


def fingerprint(adapter_type: str, cwd: Path, instructions: str) -> str:
    parts = (settings.HOST_NAME, adapter_type, str(cwd), instructions)
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()


def recall(run: Run, current_fingerprint: str, config: Json) -> Recollection:
    session = prepared(Session).filter(agent_id=run.agent_id, issue=run.issue).first()
    if session is None:
        return Recollection()
    if (
        session.session_id
        and session.fingerprint == current_fingerprint
        and session.context_tokens < (config.get("max_session_tokens") or MAX_CONTEXT_TOKENS)
        and not run.context.get("forceFreshSession")
    ):
        return Recollection(session.session_id, session.state, session.seen_until)
    return Recollection(hand_over=session.summary)


def may_be_at_fault(run: Run) -> bool:
    """A resumed run that failed before its first model call is worth a retry, in the end afresh."""
    is_unexplained = run.error_code in _UNEXPLAINED and not run.usage
    tries = sum(cause in _UNEXPLAINED for cause in run.earlier_causes)
    # A plain program's non-zero exit is final.
    is_resumed = bool(run.session_id_before) and run.adapter_type != "process"
    return is_resumed and is_unexplained and tries < MAX_FAILURES


def keep(run: Run, reader: Reader) -> None:
    """Note how the ended run left its session. Call it inside `writing()`."""
    if not (reader.session_id or run.session_id_before):
        return
    sessions = prepared(Session).filter(agent_id=run.agent_id, issue=run.issue)
    session = sessions.first()
    if session is None and run.session_id_before:
        return  # a person reset it during the run
    session = session or Session(
        company_id=run.company_id,
        agent_id=run.agent_id,
        issue_id=run.issue_id,
        seen_until=run.agent.created_at,
    )
    has_failed = run.status == Run.Status.FAILED
    if not has_failed or not run.session_id_before:
        session.failures = 0
    elif run.error_code in _UNEXPLAINED:
        session.failures += 1
    is_spoilt = run.error_code == Cause.SESSION or session.failures >= MAX_FAILURES
    session.session_id = "" if is_spoilt else run.session_id_after or run.session_id_before
    session.fingerprint = Terms(**run.terms).session_fingerprint
    if reader.session_state or not run.session_id_before:
        session.state = reader.session_state
    if reader.context_tokens or not run.session_id_before:
        session.context_tokens = reader.context_tokens
    session.summary = ((run.result or {}).get("summary") or session.summary)[:MAX_SUMMARY]
    if run.status == Run.Status.SUCCEEDED and run.started_at:
        session.seen_until = run.started_at
    session.updated_at = run.updated_at
    session.save()
