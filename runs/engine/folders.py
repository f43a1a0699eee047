"""Where a run works, and what else it may write to."""

from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from uuid import UUID

from django.conf import settings

from agents.routines.selectors import writable_folders
from companies.base.api.wire import Json
from runs.engine.checkouts import Checkout, operator_folder, workspace_of
from runs.models import Run

GENERAL = "general"


@dataclass(frozen=True)
class Place:
    cwd: Path
    home: Path
    tmp: Path
    own: list[Path]  # made by Paperclip, inside its data folder
    added: list[Path]  # named by the operator
    lane: str = GENERAL  # a name that no other live run of the agent has
    env: dict[str, str] = field(default_factory=dict)
    through: list[str] = field(default_factory=list)  # what makes the folder ready, if it is not


def tmp_folder(run_id: UUID) -> Path:
    # Short, because programs put sockets here and a socket's path is at most 107 bytes.
    return Path(settings.HOME, "tmp", run_id.hex[-12:])


def prepare(run: Run, config: Json) -> Place:
    base = Path(settings.HOME, "companies", str(run.company_id), "agents", str(run.agent_id))
    lane, workspace = _lane(run), base / "workspace"
    if run.agent.policy.max_concurrent_runs > 1 and lane != GENERAL:
        workspace = base / "workspaces" / lane
    home, tmp = base / "home", tmp_folder(run.pk)
    own = [home, workspace, tmp]
    for folder in own:
        folder.mkdir(parents=True, exist_ok=True)
    named = [*config.get("writable_paths", []), *writable_folders(run.pk, run.issue)]
    added = [operator_folder(str(path)) for path in named]

    project = workspace_of(run.issue)
    if run.issue and project and (checkout := Checkout.of(run.issue, project)):
        through, env = checkout.make_ready(project)
        own, added = own + checkout.own_folders(), added + checkout.added_folders()
        env |= checkout.environment(run.agent)
        return Place(checkout.folder, home, tmp, own, added, lane, env, through)
    if chosen := (project and project.cwd) or config.get("cwd"):
        workspace = operator_folder(chosen)
        added.append(workspace)
    return Place(workspace, home, tmp, own, added, lane)


def _lane(run: Run) -> str:
    if run.issue_id:
        return str(run.issue_id)  # a task has one live run at most
    if run.agent.policy.max_concurrent_runs == 1:
        return GENERAL
    live = Run.objects.filter(agent_id=run.agent_id, status=Run.Status.RUNNING)
    others = list(live.exclude(pk=run.pk).values_list("terms", flat=True))
    # One that began when the agent had one run at a time works in the general folder.
    taken = {GENERAL if t["cwd"].endswith("/workspace") else t["lane"] for t in others}
    taken |= {terms["lane"] for terms in others}
    names = (f"{GENERAL}-{number}" if number > 1 else GENERAL for number in count(1))
    return next(name for name in names if name not in taken)
