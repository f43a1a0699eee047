"""What an adapter is given and what it gives back."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import ClassVar

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from agents.budgets.usage import Usage
from companies.base.api.bodies import BLANKABLE, NULLABLE, Body, Items, Name, Text, Whole
from companies.base.api.wire import Json
from companies.vault.bindings import Environment


class Config(Body):
    """The settings that every runtime takes."""

    keeps_unknown = True

    cwd = Name(max_length=4000, label=gettext_lazy("Folder"), **BLANKABLE)
    env = Environment(label=gettext_lazy("Environment variables"), **NULLABLE)
    prompt_template = Text(label=gettext_lazy("Opening of the prompt"), **BLANKABLE)
    timeout_sec = Whole(min_value=-(2**31), label=gettext_lazy("Time limit (seconds)"), **NULLABLE)
    grace_sec = Whole(max_value=3600, label=gettext_lazy("Time to exit (seconds)"), **NULLABLE)
    memory_limit_mb = Whole(label=gettext_lazy("Memory limit (MB)"), **NULLABLE)
    writable_paths = Items(
        Name(max_length=4000), label=gettext_lazy("Other folders it may write to"), **NULLABLE
    )


class ProgramConfig(Config):
    command = Name(max_length=4000, label=gettext_lazy("Command"), **BLANKABLE)
    extra_args = Items(Text(allow_blank=True), label=gettext_lazy("Extra arguments"), **NULLABLE)


class ModelConfig(ProgramConfig):
    model = Name(label=gettext_lazy("Model"), **BLANKABLE)
    fallback_model = Name(label=gettext_lazy("Model to use when rate-limited"), **BLANKABLE)
    instructions_file_path = Name(
        max_length=4000, label=gettext_lazy("File with more instructions"), **BLANKABLE
    )
    max_session_tokens = Whole(label=gettext_lazy("Start afresh past (tokens)"), **NULLABLE)


@dataclass(frozen=True)
class RunRequest:
    config: Json  # in snake_case, with secrets resolved
    prompt: str
    instructions: str
    env: dict[str, str]  # all that the run gets, PAPERCLIP_API_KEY included
    cwd: Path
    home: Path  # the agent's own, kept between runs
    tmp: Path  # this run's own
    session_id: str = ""
    session_state: Json = field(default_factory=dict)
    remaining_micros: int | None = None


@dataclass(frozen=True)
class Command:
    argv: list[str]
    stdin: str = ""
    env: dict[str, str] = field(default_factory=dict)
    # Written from inside the confinement, so a link that an agent planted leads nowhere.
    files: dict[Path, str] = field(default_factory=dict)
    # Links in the agent's home to the host's login files, which the run may read and rewrite.
    logins: dict[Path, Path] = field(default_factory=dict)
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

    def poll(self) -> None:
        """Update `usage` from wherever else the runtime keeps it. Called twice a second."""

    def conclude(self, exit_code: int | None, stdout: str, stderr: str) -> Failure | None:
        """Called once at the end, with the last part of each stream. None means success."""
        if self.failure or exit_code == 0 or (exit_code is None and self.has_result):
            return self.failure
        last_words = stderr.strip().rpartition("\n")[2][-300:]
        message = _("The program exited with code %(code)s.") % {"code": exit_code}
        return Failure(Cause.EXIT, f"{message} {last_words}".strip())


class Adapter:
    name: ClassVar[str]
    label: ClassVar[str]
    config: ClassVar[type[Config]] = Config
    reader: ClassVar[type[Reader]] = Reader
    # The host's variables that this runtime may see: its provider's address and login.
    host_variables: ClassVar[tuple[str, ...]] = ()

    def command(self, request: RunRequest) -> Command:
        raise NotImplementedError
