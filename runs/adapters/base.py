"""What an adapter is given and what it gives back."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import ClassVar

from django.utils.translation import gettext as _

from agents.budgets.usage import TOKEN_KINDS, Usage
from companies.base.api.wire import Json
from paperclip_kit.report import SETUP_FAILED, SETUP_WORDS
from runs.adapters.config import Config


@dataclass(frozen=True)
class RunRequest:
    config: Json  # in snake_case, with secrets resolved
    prompt: str
    instructions: str
    env: dict[str, str]  # all that the run gets, PAPERCLIP_API_KEY included
    cwd: Path
    home: Path  # the agent's own, kept between runs
    tmp: Path  # this run's own, and deleted with it: the place for files that hold secrets
    store: Path  # in the home, kept for this task's conversation, and used by one run at a time
    host_folder: Path  # where the person who runs Paperclip has this runtime's login
    skills: dict[str, dict[str, str]] = field(default_factory=dict)  # slug, path, text
    mcp_servers: dict[str, Json] = field(default_factory=dict)  # ours and the agent's own
    context: Json = field(default_factory=dict)  # why it was woken
    is_retry: bool = False
    is_trial: bool = False  # a set-up test, which has no agent and no token
    session_id: str = ""
    session_state: Json = field(default_factory=dict)
    remaining_micros: int | None = None

    @property
    def skills_folder(self) -> Path:
        """Holds `SLUG/SKILL.md` for each skill when the run starts."""
        return self.store / "skills"


@dataclass(frozen=True)
class Command:
    argv: list[str]
    stdin: str = ""
    env: dict[str, str] = field(default_factory=dict)
    # Written from inside the confinement, so a link that an agent planted leads nowhere.
    files: dict[Path, str] = field(default_factory=dict)
    links: dict[Path, Path] = field(default_factory=dict)  # to folders, which are made if absent
    removed: list[Path] = field(default_factory=list)  # before anything is written
    # Where the program looks for each of the host's login files. It may renew them there.
    logins: dict[Path, Path] = field(default_factory=dict)
    withheld: frozenset[str] = frozenset()  # variables that the program must not get
    through: list[str] = field(default_factory=list)  # a program that is given `argv` to run
    notes: Json = field(default_factory=dict)  # stored in the clear, and handed to the Reader


class Cause(StrEnum):
    """Why a run failed, which decides whether it is tried again."""

    EXIT = "exit_code"
    NO_RESULT = "no_result"
    SETUP = "setup"
    MISSING_COMMAND = "missing_command"
    MISSING_FOLDER = "missing_folder"
    LOGIN = "login"
    BILLING = "billing"
    NOT_FOUND = "not_found"
    REFUSED = "refused"
    TURN_LIMIT = "turn_limit"
    BUDGET = "budget_spent"
    RATE_LIMIT = "rate_limit"
    TRANSIENT = "transient"
    SESSION = "session"
    LOST = "process_lost"


class Failure(Exception):
    def __init__(self, cause: Cause, message: str, retry_at: datetime | None = None) -> None:
        super().__init__(message)
        self.cause, self.message, self.retry_at = cause, message, retry_at


@dataclass(frozen=True)
class Entry:
    """One entry of a transcript.

    Kinds: `message`, `thinking`, `notice`; `tool_call` with payload `{id, name, input}`; and
    `tool_result` with payload `{id, isError}` and the output as its message.
    """

    kind: str
    message: str
    payload: Json | None = None
    level: str = "info"

    @classmethod
    def tool_call(cls, call_id: object, name: object, given: object) -> Entry:
        return cls("tool_call", str(name), {"id": call_id, "name": name, "input": given})

    @classmethod
    def tool_result(cls, call_id: object, output: object, is_error: object = False) -> Entry:
        """The output is text, or a list of content blocks."""
        if isinstance(output, list):
            output = "\n".join(b.get("text", "") if isinstance(b, dict) else str(b) for b in output)
        return cls("tool_result", str(output or ""), {"id": call_id, "isError": bool(is_error)})


class Reader:
    """Reads one run's output. After a crash a new one is fed the same lines again."""

    # Only lines of stdout that start with this are read.
    prefix: ClassVar[str] = "{"
    # Lines of stdout that repeat others in fragments. They are not stored: a secret cut into
    # fragments could not be concealed.
    noise: ClassVar[re.Pattern[bytes] | None] = None

    def __init__(self, notes: Json) -> None:
        self.notes = notes
        self.usage: dict[str, Usage] = {}  # this run's totals so far, by model
        self.session_id = ""
        self.session_state: Json = {}
        self.context_tokens = 0
        self.summary = ""
        self.output: Json | None = None
        self.has_result = False  # the program has said its last word and should now exit
        self.failure: Failure | None = None

    def read_line(self, line: str) -> Iterable[Entry]:
        try:
            event = json.loads(line)
        except (ValueError, RecursionError):
            return ()
        return self.read_event(event) if isinstance(event, dict) else ()

    def read_event(self, event: Json) -> Iterable[Entry]:
        return ()

    def add_call(self, call: Usage) -> None:
        """Count one request to a model. A total has a price only if all its requests had one."""
        self.context_tokens = sum(getattr(call, kind) for kind in TOKEN_KINDS)
        if total := self.usage.get(call.model):
            sums: Json = {kind: getattr(total, kind) + getattr(call, kind) for kind in TOKEN_KINDS}
            is_priced = total.micros is not None and call.micros is not None
            micros = (total.micros or 0) + (call.micros or 0) if is_priced else None
            call = replace(total, micros=micros, **sums)
        self.usage[call.model] = call

    def poll(self) -> None:
        """Update `usage` from wherever else the runtime keeps it. Called twice a second."""

    def conclude(self, exit_code: int | None, stdout: str, stderr: str) -> Failure | None:
        """Called once at the end, with the last part of each stream. None means success."""
        if self.failure or exit_code == 0 or (exit_code is None and self.has_result):
            return self.failure
        if exit_code == SETUP_FAILED and stderr.startswith(SETUP_WORDS):
            return Failure(Cause.SETUP, stderr.strip()[:800])
        return self.explain_exit(exit_code, stderr)

    def explain_exit(self, exit_code: int | None, stderr: str) -> Failure:
        last_words = stderr.strip().rpartition("\n")[2][-300:]
        message = _("The program exited with code %(code)s.") % {"code": exit_code}
        return Failure(Cause.EXIT, f"{message} {last_words}".strip())


class Adapter:
    name: ClassVar[str]
    label: ClassVar[str]  # in English; pages translate it
    config: ClassVar[type[Config]] = Config
    reader: ClassVar[type[Reader]] = Reader
    # The host's variables that this runtime may see: its provider's address and login.
    host_variables: ClassVar[tuple[str, ...]] = ()
    program: ClassVar[str] = ""  # what it runs unless the settings name another command
    install_hint: ClassVar[str] = ""
    # The runtime's folder under a person's home, and the variable with which they can move it.
    folder: ClassVar[str] = ""
    folder_variable: ClassVar[str] = ""
    has_model: ClassVar[bool] = True  # if not, the set-up test starts nothing
    models: ClassVar[tuple[str, ...]] = ()  # suggestions: any name may be typed
    models_args: ClassVar[tuple[str, ...]] = ()  # what makes the program list its models
    # Time to exit even when the budget is spent, for a program that must stop work elsewhere.
    least_grace_sec: ClassVar[int] = 0

    def read_models(self, output: str) -> list[str]:
        return output.split()

    def warnings(self, request: RunRequest) -> list[str]:
        """What the set-up test should say about how this run would be billed."""
        return []

    def command(self, request: RunRequest) -> Command:
        raise NotImplementedError
