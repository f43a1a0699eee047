"""A task's own git worktree: where it is, and what a run in it may write to. No git runs here."""

from __future__ import annotations

import base64
import hashlib
import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path
from urllib.parse import unquote, urlsplit

from django.conf import settings
from django.utils.translation import gettext as _

from agents.issues.models import Issue
from agents.staff.models import Agent
from companies.planning.models import Workspace
from paperclip_kit import files
from paperclip_kit.worktree import LOGIN_VARIABLE
from runs.adapters.base import Cause, Failure
from runs.adapters.reports import kit_program

# Not `config` and `hooks`, which the person's own git obeys, nor their index and their worktrees.
SHARED_PARTS = ("objects", "refs", "reftable", "logs", "lfs")


def operator_folder(text: str) -> Path:
    path = Path(os.path.expanduser(text))
    if not (path.is_absolute() and os.path.isdir(path)):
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


def workspace_of(issue: Issue | None) -> Workspace | None:
    if issue is None or issue.project_id is None:
        return None
    return next(iter(Workspace.objects.filter(project_id=issue.project_id, is_primary=True)), None)


def worktrees_folder() -> Path:
    return Path(settings.HOME, "worktrees")


def _short(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]


def _without_login(url: str) -> tuple[str, str]:
    """The address, and the header for the name and password that it held."""
    parts = urlsplit(url) if url.startswith(("http://", "https://")) else None
    if not (parts and parts.username):
        return url, ""
    pair = f"{unquote(parts.username)}:{unquote(parts.password or '')}"
    header = f"Authorization: Basic {base64.b64encode(pair.encode()).decode()}"
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl(), header


@dataclass(frozen=True)
class Checkout:
    """It is recorded beside its folder, where no run can reach, for as long as the folder lasts."""

    company_id: str
    issue_id: str
    repository: str  # the operator's `.git` folder, or our own copy of a remote repository
    branch: str

    @classmethod
    def of(cls, issue: Issue, workspace: Workspace) -> Checkout | None:
        """None if the project's folder is not a repository."""
        company = str(issue.company_id)
        if workspace.cwd:
            git = operator_folder(workspace.cwd) / ".git"
            if not os.path.isdir(git):
                return None
            repository = operator_folder(str(git))
        else:
            name = _short(_without_login(workspace.repo_url)[0])
            repository = Path(settings.HOME, "companies", company, "repositories", f"{name}.git")
        branch = f"paperclip/{issue.identifier}-{issue.pk.hex[-4:]}"
        named = cls(company, str(issue.pk), str(repository), branch)
        return cls.recorded(named.record) or named

    @classmethod
    def recorded(cls, record: Path) -> Checkout | None:
        content = files.read(record)
        return cls(**json.loads(content)) if content else None

    @property
    def folder(self) -> Path:
        return worktrees_folder() / f"{self.issue_id}-{_short(self.repository)}"

    @property
    def record(self) -> Path:
        return self.folder.with_suffix(".json")

    @property
    def git_folder(self) -> Path:
        """Its own HEAD and index."""
        return Path(self.repository, "worktrees", self.folder.name)

    @property
    def base(self) -> str:
        """The ref of the commit that its branch started from."""
        return f"refs/paperclip/start/{self.issue_id}"

    @property
    def is_our_copy(self) -> bool:
        return Path(self.repository).is_relative_to(settings.HOME)

    @property
    def is_ready(self) -> bool:
        return all(map(os.path.lexists, [self.folder / ".git", self.git_folder / "gitdir"]))

    def own_folders(self) -> list[Path]:
        return [self.folder, Path(self.repository)] if self.is_our_copy else [self.folder]

    def added_folders(self) -> list[Path]:
        parts = [Path(self.repository, part) for part in SHARED_PARTS] + [self.git_folder]
        return [] if self.is_our_copy else [operator_folder(str(p)) for p in parts if p.exists()]

    def make_ready(self, workspace: Workspace) -> tuple[list[str], dict[str, str]]:
        """The program that fills the worktree as the run starts, and its variables."""
        if self.is_ready:
            return [], {}
        files.write(self.record, json.dumps(asdict(self)).encode())
        for folder in (self.folder, self.git_folder, Path(self.repository, "logs")):
            files.make_folder(folder)
        url, login = _without_login(workspace.repo_url) if self.is_our_copy else ("", "")
        plan = {
            "common": self.repository,
            "own": str(self.git_folder),
            "branch": self.branch,
            "base": self.base,
            "ref": workspace.repo_ref,
            "url": url,
        }
        return kit_program("worktree", json.dumps(plan)), {LOGIN_VARIABLE: login} if login else {}

    def environment(self, agent: Agent) -> dict[str, str]:
        env = {"PAPERCLIP_WORKSPACE_BRANCH": self.branch}
        for role in ("AUTHOR", "COMMITTER"):
            env[f"GIT_{role}_NAME"] = agent.name
            env[f"GIT_{role}_EMAIL"] = f"{agent.pk}@agents.paperclip.invalid"
        # Tidying the repository is for its owner: a run may not write all that this takes.
        untidy = "'gc.auto=0' 'gc.packRefs=false' 'maintenance.auto=false'"
        return env | {"GIT_CONFIG_PARAMETERS": untidy}
