"""Everything that a launch needs, gathered in the transaction that admits the run."""

import os
import shutil
from dataclasses import dataclass, replace
from pathlib import Path

from django.conf import settings
from django.utils.translation import gettext as _
from rest_framework.exceptions import ValidationError

from agents.budgets.gate import remaining_micros
from agents.wakes.models import Wake
from companies.base.api.failures import invalid
from companies.base.api.wire import Json
from companies.base.errors import DomainError
from companies.vault.bindings import resolved, secret_values
from companies.vault.concealment import remember
from runs.adapters.base import Adapter, Cause, Command, Failure, RunRequest
from runs.adapters.registry import ADAPTERS
from runs.engine import briefing, environment, folders, providers, sessions
from runs.engine.confinement import Sandbox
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
    adapter = ADAPTERS.get(agent.adapter_type)
    if adapter is None:
        problem = _("The runtime %(name)s is not installed.") % {"name": agent.adapter_type}
        raise Failure(Cause.MISSING_COMMAND, problem)
    choice = providers.choose_model(agent)
    config: Json = _settings(run, adapter) | ({"model": choice.model} if choice.model else {})
    place = folders.prepare(run, config)
    instructions = briefing.instructions(agent, config)
    fingerprint = sessions.fingerprint(agent.adapter_type, place.cwd, instructions)
    memory = sessions.recall(run, fingerprint, config)
    run.session_id_before = memory.session_id

    inherited = environment.from_host(adapter.host_variables)
    remember(None, secret_values(inherited))
    own = config.get("env", {})
    ours = environment.for_run(run, place.cwd)
    request = RunRequest(
        config=config,
        prompt=briefing.prompt(run, wakes, memory, config.get("prompt_template", "")),
        instructions=instructions,
        env=inherited | {"HOME": str(place.home), "TMPDIR": str(place.tmp)} | own | ours,
        cwd=place.cwd,
        home=place.home,
        tmp=place.tmp,
        session_id=memory.session_id,
        session_state=memory.state,
        remaining_micros=remaining_micros(agent, issue),
    )
    command = adapter.command(request)
    env = request.env | command.env | own | ours
    command = replace(command, env=env, argv=_with_program(command.argv, env, place.cwd))

    sandbox = None
    if settings.CONFINEMENT != "off":
        sandbox = Sandbox(own=[*place.own, *command.logins.values()], added=place.added)
    timeout = config.get("timeout_sec") or (CONFINED_TIMEOUT_SEC if sandbox else -1)
    terms = Terms(
        timeout_sec=timeout if timeout > 0 else None,
        grace_sec=config.get("grace_sec", Terms.grace_sec),
        memory_limit_mb=config.get("memory_limit_mb") or settings.RUN_MEMORY_MB,
        cwd=str(place.cwd),
        is_confined=sandbox is not None,
        account=choice.account,
        model=choice.model,
        session_fingerprint=fingerprint,
        notes=command.notes,
    )
    return LaunchPlan(command, place.cwd, place.tmp, sandbox, terms)


def _settings(run: Run, adapter: Adapter) -> Json:
    """The agent's settings, with secrets filled in and empty values left out."""
    config = run.agent.effective_config
    if run.issue and run.issue.project:
        config = config | {"env": (config.get("env") or {}) | run.issue.project.env}
    try:
        parsed = adapter.config.parse(resolved(run.company_id, config), partial=True)
    except ValidationError as error:
        raise Failure(Cause.SETUP, str(invalid(error, under="adapterConfig"))) from error
    except DomainError as error:
        raise Failure(Cause.SETUP, str(error)) from error
    return {name: value for name, value in parsed.items() if value not in (None, "")}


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
