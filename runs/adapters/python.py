"""An agent that is a Python function. Only its own confined process ever imports it."""

import os
import re
import sys
from pathlib import Path
from uuid import UUID

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, gettext_noop

from agents.wakes.models import Source
from companies.base.api.bodies import BLANKABLE, NULLABLE, Name, Object
from companies.base.api.wire import Json
from companies.base.errors import DomainError
from companies.vault.bindings import resolved
from runs.adapters.base import Adapter, Cause, Command, Failure, RunRequest
from runs.adapters.model import KitConfig, KitReader, kit_command, model_access
from runs.adapters.reports import kit_program


class FunctionConfig(KitConfig):
    file = Name(max_length=4000, label=gettext_lazy("Python file"), **BLANKABLE)
    function = Name(label=gettext_lazy("Function, if the file has several"), **BLANKABLE)
    interpreter = Name(max_length=4000, label=gettext_lazy("Its own Python"), **BLANKABLE)
    input = Object(label=gettext_lazy("Input that is the same for every run"), **NULLABLE)


def source_file(config: Json) -> Path:
    names = (os.path.expanduser(config.get(key) or "") for key in ("cwd", "file"))
    path = Path(*names)
    if not (config.get("file") and path.is_absolute() and os.path.isfile(path)):
        problem = _("There is no Python file at “%(path)s”. Give its full path.")
        raise Failure(Cause.SETUP, problem % {"path": config.get("file") or ""})
    return path


class FunctionReader(KitReader):
    def explain_exit(self, exit_code: int | None, stderr: str) -> Failure:
        """In an unfit interpreter, the kit ends before it can say anything itself."""
        if re.search(r"Unknown option: -P|Error: .*'pydantic(_core)?'", stderr):
            problem = _("This agent's own Python must be 3.11 or newer, with pydantic 2 installed.")
            return Failure(Cause.SETUP, problem)
        return super().explain_exit(exit_code, stderr)


class PythonAdapter(Adapter):
    name = "python"
    label = gettext_noop("A Python function")
    config = FunctionConfig
    reader = FunctionReader
    has_model = False

    def command(self, request: RunRequest) -> Command:
        config: Json = request.config | {"file": source_file(request.config)}
        context = request.context
        if config.keys() & {"api_key", "provider", "base_url", "model"}:
            config |= model_access(config)
        trigger = context.get("trigger", {})
        return kit_command(
            kit_program("functions.program", python=config.get("interpreter", sys.executable)),
            request,
            config,
            input=trigger.get("input", {}) | _secrets(request) | config.get("input", {}),
            trigger=trigger.get("id"),
            # Steps that an hour-old tick left unfinished are no use to this one.
            starts_afresh=context.get("wakeSource") == Source.TIMER and not request.is_retry,
            decided=[wake.get("approvalId") for wake in context.get("wakes", [])],
        )


def _secrets(request: RunRequest) -> Json:
    references = request.context.get("trigger", {}).get("secrets")
    try:
        return resolved(UUID(request.env["PAPERCLIP_COMPANY_ID"]), references) if references else {}
    except DomainError as error:
        raise Failure(Cause.SETUP, str(error)) from error
