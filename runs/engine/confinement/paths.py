"""The places that confinement is about, the same on every platform."""

import os
import pwd
import sys
from functools import cache
from pathlib import Path

from django.conf import settings

# Under the home folder of the user that Paperclip runs as.
PERSONAL_SECRETS = """
    .ssh .gnupg .aws .azure .kube .docker .netrc .pgpass .pg_service.conf .git-credentials .npmrc
    .pypirc .password-store .bash_history .zsh_history .env .config/gcloud .config/gh .mozilla
    .config/google-chrome .config/chromium .local/share/keyrings .local/share/paperclip
    .claude.json .claude/.credentials.json .claude/projects .claude/history.jsonl
    .claude/settings.json .codex .gemini .pi .factory/settings.json .hermes/.env .hermes/auth.json
    .local/share/opencode .config/opencode .openclaw .config/cursor .cursor/mcp.json
    .hermes/config.yaml .hermes/state.db .hermes/sessions .factory/auth.json
""".split()  # noqa: SIM905
SYSTEM_SECRETS = ["/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/ssh", "/etc/ssl/private"]
SHARED_TEMPORARY = ["/tmp", "/var/tmp", "/dev/shm"]


@cache
def _named_hidden() -> list[Path]:
    homes = {Path.home()}
    if entry := next((user for user in pwd.getpwall() if user.pw_uid == os.getuid()), None):
        homes.add(Path(entry.pw_dir))
    named = [home / name for home in homes for name in PERSONAL_SECRETS]
    named += [
        settings.HOME,
        settings.BACKUP_DIR,
        *settings.ENV_FILES,
        *map(Path, SYSTEM_SECRETS + settings.HIDDEN_PATHS),
    ]
    return named


def hidden_paths() -> list[Path]:
    """What no run may read or write."""
    return [path.resolve() for path in _named_hidden() if os.path.exists(path)]


@cache
def code_paths() -> list[Path]:
    """What a run may read and never write, because Paperclip runs it unconfined."""
    folders = {
        str(settings.BASE_DIR),
        sys.prefix,
        sys.base_prefix,
        *filter(os.path.isabs, sys.path),
    }
    return [Path(folder).resolve() for folder in folders]


def temporary_paths() -> list[Path]:
    return [Path(folder).resolve() for folder in SHARED_TEMPORARY if os.path.isdir(folder)]
