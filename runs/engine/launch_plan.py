"""Everything that a launch needs, gathered in the transaction that admits the run."""

import os
import shutil
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from uuid import UUID

from django.conf import settings
from django.utils.translation import gettext as _
from rest_framework.exceptions import ValidationError

from agents.budgets.gate import remaining_micros
from agents.staff.selectors import skill_files
from agents.wakes.models import Wake
from companies.base.api.failures import invalid
from companies.base.api.wire import Json
from companies.base.errors import DomainError
from companies.vault.bindings import resolved, secret_values
from companies.vault.concealment import remember
from runs.adapters.base import Adapter, Cause, Command, Failure, RunRequest
from runs.adapters.host import loan_of, login_file
from runs.adapters.registry import ADAPTERS
from runs.engine import briefing, environment, folders, providers, sessions
from runs.engine.confinement import Sandbox
from runs.engine.folders import Place
from runs.engine.terms import Terms
from runs.models import Run

CONFINED_TIMEOUT_SEC = 4 * 3600


@dataclass(frozen=True)
class LaunchPlan:
    command: Command
    cwd: Path
    tmp: Path
    sandbox: Sandbox | None
    terms: Terms


def plan_launch(run: Run, wakes: list[Wake]) -> LaunchPlan:
    agent, issue = run.agent, run.issue
    adapter = adapter_named(agent.adapter_type)
    choice = providers.choose_model(agent)
    stored = agent.effective_config
    if issue and issue.project:
        stored = stored | {"env": (stored.get("env") or {}) | issue.project.env}
    config = settings_of(adapter, run.company_id, stored)
    config |= {"model": choice.model} if choice.model else {}
    place = folders.prepare(run, config)
    instructions, skills = briefing.instructions(agent, config), skill_files(agent)
    told = f"{instructions}\0{skills}\0{place.lane}"
    fingerprint = sessions.fingerprint(agent.adapter_type, place.cwd, told)
    memory = sessions.recall(run, fingerprint, config)
    run.session_id_before = memory.session_id

    ours = environment.for_run(run, place.cwd)
    request = request_for(
        adapter,
        config,
        place,
        ours,
        prompt=briefing.prompt(run, wakes, memory, config.get("prompt_template", "")),
        instructions=instructions,
        skills=skills,
        mcp_servers=config.get("mcp_servers", {}) | {"paperclip": environment.mcp_server(ours)},
        context=run.context,
        is_retry=run.retry_of_id is not None,
        session_id=memory.session_id,
        session_state=memory.state,
        remaining_micros=remaining_micros(agent, issue),
    )
    plan = plan_request(adapter, request, place)
    terms = replace(
        plan.terms, account=choice.account, model=choice.model, session_fingerprint=fingerprint
    )
    return replace(plan, terms=terms)


def adapter_named(name: str) -> Adapter:
    if name not in ADAPTERS:
        problem = _("The runtime %(name)s is not installed.") % {"name": name}
        raise Failure(Cause.MISSING_COMMAND, problem)
    return ADAPTERS[name]


def settings_of(adapter: Adapter, company_id: UUID, stored: Json) -> Json:
    """Stored settings, with secrets filled in and empty values left out."""
    try:
        parsed = adapter.config.parse(resolved(company_id, stored), partial=True)
    except ValidationError as error:
        raise Failure(Cause.SETUP, str(invalid(error, under="adapterConfig"))) from error
    except DomainError as error:
        raise Failure(Cause.SETUP, str(error)) from error
    return {name: value for name, value in parsed.items() if value not in (None, "")}


def request_for(
    adapter: Adapter, config: Json, place: Place, ours: dict[str, str], **rest: Any
) -> RunRequest:
    inherited = environment.from_host(adapter.host_variables)
    remember(None, secret_values(inherited))
    own = config.get("env", {})
    moved = own.get(adapter.folder_variable) or os.environ.get(adapter.folder_variable)
    host_folder = moved or os.path.join(own.get("HOME", "~"), adapter.folder)
    return RunRequest(
        config=config,
        env=inherited
        | {"HOME": str(place.home), "TMPDIR": str(place.tmp)}
        | place.env
        | own
        | ours,
        cwd=place.cwd,
        home=place.home,
        tmp=place.tmp,
        store=place.home / "conversations" / place.lane,
        host_folder=Path(os.path.expanduser(host_folder)),
        **rest,
    )


def plan_request(adapter: Adapter, request: RunRequest, place: Place) -> LaunchPlan:
    """The part of a launch that a real run and the set-up test have in common."""
    config, command = request.config, adapter.command(request)
    # The settings overrule the adapter, except on where the runtime keeps its files.
    chosen = config.get("env", {}).keys() - {adapter.folder_variable}
    env = request.env | {name: text for name, text in command.env.items() if name not in chosen}
    logins = {link: login_file(login) for link, login in command.logins.items()}
    skills = {
        request.skills_folder / slug / path: text
        for slug, texts in request.skills.items()
        for path, text in texts.items()
    }
    absent = [link for link, login in logins.items() if login is None]
    command = replace(
        command,
        env={name: text for name, text in env.items() if name not in command.withheld},
        argv=_with_program(command.argv, env, place.cwd),
        through=place.through + command.through,
        files=skills | command.files,
        removed=[request.skills_folder, *absent, *command.removed],
        logins={link: login for link, login in logins.items() if login},
    )
    lent = [loan_of(login).copy.parent for login in command.logins.values()]
    sandbox = sandbox_for([*place.own, *lent], place.added)
    timeout = config.get("timeout_sec") or (CONFINED_TIMEOUT_SEC if sandbox else -1)
    terms = Terms(
        timeout_sec=timeout if timeout > 0 else None,
        grace_sec=max(config.get("grace_sec", Terms.grace_sec), adapter.least_grace_sec),
        least_grace_sec=adapter.least_grace_sec,
        memory_limit_mb=config.get("memory_limit_mb") or settings.RUN_MEMORY_MB,
        cwd=str(place.cwd),
        lane=place.lane,
        is_confined=sandbox is not None,
        notes=command.notes,
    )
    return LaunchPlan(command, place.cwd, place.tmp, sandbox, terms)


def sandbox_for(own: list[Path], added: list[Path]) -> Sandbox | None:
    return None if settings.CONFINEMENT == "off" else Sandbox(own=own, added=added)


def _with_program(argv: list[str], env: dict[str, str], cwd: Path) -> list[str]:
    name = os.path.expanduser(argv[0])
    if not name:
        raise Failure(
            Cause.MISSING_COMMAND,
            _("This agent has nothing to run on. Choose a runtime profile, or set its command."),
        )
    program = shutil.which(cwd / name if "/" in name else name, path=env.get("PATH"))
    if program is None:
        raise Failure(
            Cause.MISSING_COMMAND,
            _("The command %(name)s was not found. Install it, or give its full path.")
            % {"name": name},
        )
    return [str(program), *argv[1:]]
