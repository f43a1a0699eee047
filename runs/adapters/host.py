"""What a run takes from the person who runs Paperclip: their logins and choice of provider."""

import hashlib
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from django.conf import settings
from django.utils.translation import gettext as _

from companies.base.api.wire import Json
from paperclip_kit import files
from paperclip_kit.logins import Loan
from runs.adapters.base import Cause, Failure

# Keys that the runtimes which speak to many providers all know by these names.
PROVIDER_KEYS = (
    "ANTHROPIC_API_KEY",
    "OPENAI_API_KEY",
    "GEMINI_API_KEY",
    "OPENROUTER_API_KEY",
    "XAI_API_KEY",
    "GROQ_API_KEY",
    "MISTRAL_API_KEY",
    "DEEPSEEK_API_KEY",
)


def login_file(path: Path) -> Path | None:
    """Where the file really is. People link such files, but so could an agent."""
    real = Path(os.path.realpath(path))
    is_ours = real.is_relative_to(settings.HOME) or real in settings.ENV_FILES
    return real if real.name == path.name and not is_ours and os.path.isfile(real) else None


def loan_of(login: Path) -> Loan:
    name = hashlib.sha256(os.fsencode(login)).hexdigest()[:16]
    return Loan(login, Path(settings.HOME, "logins", name))


def host_settings(path: Path, *names: str, parse: Callable[[str], Any] = json.loads) -> Json:
    """The named keys of one of the person's settings files, which is only ever read."""
    real = login_file(path)
    content = files.read(real) if real else None
    try:
        found = parse(content.decode("utf-8-sig")) if content else None
    except Exception as error:  # each parser has its own, and its words may quote a key
        problem = _("The settings file %(path)s cannot be read. Correct it, or move it away.")
        raise Failure(Cause.SETUP, problem % {"path": path}) from error
    return {name: found[name] for name in names if isinstance(found, dict) and name in found}
