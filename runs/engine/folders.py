"""Where a run works, and what else it may write to."""

from dataclasses import dataclass
from pathlib import Path
from uuid import UUID

from django.conf import settings
from django.utils.translation import gettext as _

from companies.base.api.wire import Json
from runs.adapters.base import Cause, Failure
from runs.models import Run


@dataclass(frozen=True)
class Place:
    cwd: Path
    home: Path
    tmp: Path
    own: list[Path]  # made by Paperclip, inside its data folder
    added: list[Path]  # named by the operator


def tmp_folder(run_id: UUID) -> Path:
    # Short, because programs put sockets here and a socket's path is at most 107 bytes.
    return Path(settings.HOME, "tmp", run_id.hex[-12:])


def prepare(run: Run, config: Json) -> Place:
    base = Path(settings.HOME, "companies", str(run.company_id), "agents", str(run.agent_id))
    home, workspace, tmp = base / "home", base / "workspace", tmp_folder(run.pk)
    for folder in (home, workspace, tmp):
        folder.mkdir(parents=True, exist_ok=True)
    chosen = _project_folder(run) or config.get("cwd")
    cwd = [operator_folder(chosen)] if chosen else []
    added = cwd + [operator_folder(path) for path in config.get("writable_paths", [])]
    return Place(cwd[0] if cwd else workspace, home, tmp, [home, workspace, tmp], added)


def _project_folder(run: Run) -> str | None:
    if run.issue is None or run.issue.project is None:
        return None
    primary = run.issue.project.workspaces.filter(is_primary=True)
    return primary.values_list("cwd", flat=True).first()


def operator_folder(text: str) -> Path:
    path = Path(text).expanduser()
    if not (path.is_absolute() and path.is_dir()):
        raise Failure(
            Cause.MISSING_FOLDER,
            _("The folder %(path)s does not exist. Create it, or give another full path.")
            % {"path": text},
        )
    # An agent could have made any link but one at the top, such as /tmp on macOS.
    if any(part.is_symlink() for part in [path, *path.parents] if len(part.parts) > 2):
        raise Failure(
            Cause.MISSING_FOLDER,
            _("The folder %(path)s is reached through a link. If you meant %(real)s, set that.")
            % {"path": text, "real": path.resolve()},
        )
    return path.resolve()
