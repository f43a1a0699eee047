"""Shows what a task changed in its worktree, and removes the worktree when nothing would be lost.

An agent can make git run any program, through its worktree's settings. So git is only ever run
confined, and never inside a transaction.
"""

import os
import shutil
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from uuid import UUID, uuid4

from django.conf import settings
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext as _

from agents.issues.models import Issue
from companies.base.writes import writing
from companies.vault.concealment import conceal
from paperclip_kit import files
from runs.adapters.base import Command, Failure
from runs.engine import confinement, environment
from runs.engine.checkouts import Checkout, workspace_of, worktrees_folder
from runs.engine.confined_jobs import Outcome, confined_job
from runs.engine.launch_plan import LaunchPlan, sandbox_for
from runs.engine.terms import Terms
from runs.models import Run

MAX_DIFF = 500_000
GIT_SECONDS = 20
TIDY_SECONDS = 10
RECHECK_SECONDS = 3600

_PRELUDE = """
set -e
git() { command git -c core.hooksPath=/dev/null -c core.fsmonitor=false "$@"; }
"""
_SHOW = """
start=$(git rev-parse -q --verify "$BASE") || start=$(git hash-object -t tree /dev/null)
show() { git -c core.quotePath=false diff --no-ext-diff --no-textconv --no-color "$start" "$@" --; }
"""
# New files are shown too, by way of an index and objects that are thrown away.
_DIFF_OF_FOLDER = f"""{_SHOW}
[ ! -f "$GIT_DIR/index" ] || cp -p "$GIT_DIR/index" "$TMPDIR/index"
mkdir "$TMPDIR/objects"
export GIT_INDEX_FILE="$TMPDIR/index" GIT_OBJECT_DIRECTORY="$TMPDIR/objects"
export GIT_ALTERNATE_OBJECT_DIRECTORIES="$REPOSITORY/objects"
git add --intent-to-add --ignore-errors . || true
show
"""
_DIFF_OF_BRANCH = f'{_SHOW} show "refs/heads/$BRANCH"'
# Prints nothing if every change is committed, and every commit is on a branch.
_UNSAVED_WORK = """
git status --porcelain --untracked-files=all --ignore-submodules=none
git symbolic-ref -q HEAD >/dev/null || git rev-list -1 HEAD --not --branches
[ ! -e "$GIT_DIR/modules" ] || echo "submodules, whose commits are kept nowhere else"
git ls-files --stage | sed -n '/^160000/p'
"""


@dataclass(frozen=True)
class Diff:
    branch: str
    folder: str  # empty once the worktree has been removed
    text: str = ""
    is_cut: bool = False
    problem: str = ""


def _checkout_of(issue: Issue) -> Checkout | None:
    workspace = workspace_of(issue)
    with suppress(Failure):
        if workspace and (checkout := Checkout.of(issue, workspace)):
            was_used = issue.runs.filter(terms__cwd=str(checkout.folder)).exists()
            return checkout if was_used else None
    return None


def has_worktree(issue: Issue) -> bool:
    """Whether `diff_of` has anything to say: the task has a worktree, or had one."""
    return _checkout_of(issue) is not None


def diff_of(issue: Issue) -> Diff | None:
    """All that differs from where the task's branch began, committed or not."""
    checkout = _checkout_of(issue)
    if checkout is None:
        return None
    is_there = checkout.is_ready
    folder = str(checkout.folder) if is_there else ""
    done = _git(checkout, _DIFF_OF_FOLDER if is_there else _DIFF_OF_BRANCH, is_there)
    text = conceal(issue.company_id, done.stdout.replace("\0", "\ufffd"))
    is_cut = len(done.stdout.encode()) > MAX_DIFF
    if done.exit_code != 0 and not is_cut:
        words = conceal(issue.company_id, done.stderr.strip())[-300:]
        problem = _("Git could not show the changes. %(words)s") % {"words": words}
        return Diff(checkout.branch, folder, problem=problem.strip())
    return Diff(checkout.branch, folder, text[:MAX_DIFF], is_cut)


def _git(checkout: Checkout, script: str, in_folder: bool = True) -> Outcome:
    if settings.CONFINEMENT != "off" and not confinement.is_available():
        return Outcome(None, "", _("This machine cannot confine it."))
    with confined_job() as job:
        env = environment.from_host() | {
            "HOME": str(job.tmp),
            "TMPDIR": str(job.tmp),
            "GIT_DIR": str(checkout.git_folder) if in_folder else checkout.repository,
            "GIT_WORK_TREE": str(checkout.folder if in_folder else job.tmp),
            "GIT_OPTIONAL_LOCKS": "0",
            "REPOSITORY": checkout.repository,
            "BASE": checkout.base,
            "BRANCH": checkout.branch,
        }
        plan = LaunchPlan(
            Command(["/bin/sh", "-c", _PRELUDE + script], env=env),
            Path(env["GIT_WORK_TREE"]),
            job.tmp,
            sandbox_for([job.tmp, *checkout.own_folders()], []),
            Terms(),
        )
        return job.perform(plan, GIT_SECONDS, most=2 * MAX_DIFF)


def tidy() -> None:
    """Remove the worktrees of closed tasks whose work is all committed. Their branches stay."""
    deadline = time.monotonic() + TIDY_SECONDS
    records = {path: UUID(path.name[:36]) for path in worktrees_folder().glob("*.json")}
    needed = _in_use(list(records.values())) if records else set()
    for record, issue_id in records.items():
        checkout = None if issue_id in needed else Checkout.recorded(record)
        if checkout and time.monotonic() < deadline and not _was_just_kept(checkout):
            _remove_if_saved(checkout)
    for discarded in worktrees_folder().glob("*.removed"):
        shutil.rmtree(discarded, ignore_errors=True)


def _in_use(issue_ids: list[UUID]) -> set[UUID]:
    in_use = ~Q(status__in=Issue.CLOSED) | Q(execution_run__isnull=False)
    return set(Issue.objects.filter(in_use, pk__in=issue_ids).values_list("pk", flat=True))


def _was_just_kept(checkout: Checkout) -> bool:
    with suppress(FileNotFoundError):
        return time.time() - checkout.folder.with_suffix(".kept").stat().st_mtime < RECHECK_SECONDS
    return False


def _remove_if_saved(checkout: Checkout) -> None:
    looked_at, kept = timezone.now(), checkout.folder.with_suffix(".kept")
    if files.entries(checkout.folder, 1):
        unsaved = _git(checkout, _UNSAVED_WORK)
        if unsaved.exit_code != 0 or unsaved.stdout:
            kept.touch()
            return
    with writing(UUID(checkout.company_id)):  # no run is admitted meanwhile
        has_run_since = Run.objects.filter(issue_id=checkout.issue_id, started_at__gte=looked_at)
        if _in_use([UUID(checkout.issue_id)]) or has_run_since.exists():
            return
        with suppress(FileNotFoundError):
            os.rename(checkout.folder, worktrees_folder() / f"{uuid4()}.removed")
        with suppress(OSError):  # git prunes it by itself, now that the folder is gone
            files.remove(checkout.git_folder)
        for path in (checkout.record, kept):
            path.unlink(missing_ok=True)
