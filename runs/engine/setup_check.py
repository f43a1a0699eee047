"""Tries a runtime's settings through the same launch as a real run."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from uuid import UUID

from django.conf import settings
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from agents.staff.runtimes import check_config
from companies.base.api.wire import Json
from companies.org.actor import Actor, Can
from companies.vault.bindings import secret_values, unmasked
from companies.vault.concealment import Concealer, known_values
from runs.adapters.base import Adapter, Cause, Failure, RunRequest
from runs.engine import confinement
from runs.engine.checkouts import operator_folder
from runs.engine.confined_jobs import ConfinedJob, confined_job
from runs.engine.folders import Place
from runs.engine.launch_plan import (
    LaunchPlan,
    adapter_named,
    plan_request,
    request_for,
    settings_of,
)

TRIAL_SECONDS = 60
LISTING_SECONDS = 20
PROMPT = "This is a test of your set-up. Use no tool, and answer with the one word OK.\n"
_LABELS = {
    "command": gettext_lazy("Command"),
    "login": gettext_lazy("Login"),
    "folder": gettext_lazy("Folder"),
    "model": gettext_lazy("Model"),
    "billing": gettext_lazy("Billing"),
}
_STEP_OF = {
    Cause.MISSING_COMMAND: "command",
    Cause.SETUP: "command",
    Cause.LOGIN: "login",
    Cause.BILLING: "login",
}


@dataclass(frozen=True)
class Step:
    name: str
    ok: bool
    message: str
    is_warning: bool = False

    @property
    def label(self) -> str:
        return str(_LABELS[self.name])


@dataclass(frozen=True)
class Trial:
    job: ConfinedJob
    request: RunRequest
    plan: LaunchPlan
    folder_problem: str  # if there is one, the trial goes on in a folder of its own


def check_setup(
    *, actor: Actor, company_id: UUID, adapter_type: str, config: Json, stored: Json | None = None
) -> list[Step]:
    """The steps up to the first that fails. It asks the model for one word, which is not booked.

    Call it outside any transaction. `stored` gives the values that masks in `config` stand for.
    """
    adapter, config = _permitted(actor, company_id, adapter_type, config, stored)
    steps = []
    try:
        with trial_of(adapter, company_id, config) as trial:
            for step in _steps(adapter, trial):
                steps.append(step)
                if not step.ok:
                    break
            steps += [Step("billing", True, text, True) for text in adapter.warnings(trial.request)]
    except Failure as failure:
        steps = [Step("command", False, failure.message)]
    concealer = Concealer([*known_values(company_id), *secret_values(config)])
    return [replace(step, message=concealer.in_json(step.message)) for step in steps]


def models_of(
    *, actor: Actor, company_id: UUID, adapter_type: str, config: Json, stored: Json | None = None
) -> list[str]:
    """The models that the runtime itself lists, or else the usual ones. Any name may be typed."""
    adapter, config = _permitted(actor, company_id, adapter_type, config, stored)
    if adapter.models_args:
        unreadable = suppress(Failure, ValueError, LookupError, TypeError)
        with unreadable, trial_of(adapter, company_id, config) as trial:
            command = trial.plan.command
            command = replace(command, argv=[command.argv[0], *adapter.models_args], stdin="")
            done = trial.job.perform(replace(trial.plan, command=command), LISTING_SECONDS)
            if done.exit_code == 0:
                return adapter.read_models(done.stdout)
    return list(adapter.models)


def _permitted(
    actor: Actor, company_id: UUID, adapter_type: str, config: Json, stored: Json | None
) -> tuple[Adapter, Json]:
    actor.require(Can.MANAGE, company_id)
    config = unmasked(config, stored or {})
    if config != (stored or {}):
        actor.require_operator(_("a runtime's command, folder, address or variables"))
    check_config(adapter_type, config)
    return adapter_named(adapter_type), config


@contextmanager
def trial_of(adapter: Adapter, company_id: UUID, stored: Json) -> Iterator[Trial]:
    if settings.CONFINEMENT != "off" and not confinement.is_available():
        raise Failure(Cause.SETUP, _("This machine cannot confine agents, so none is started."))
    config = settings_of(adapter, company_id, stored)
    with confined_job() as job:
        home, cwd, added, problem = job.tmp / "home", job.tmp / "workspace", [], ""
        home.mkdir()
        cwd.mkdir()
        try:
            if "cwd" in config:
                added.append(cwd := operator_folder(config["cwd"]))
            added += map(operator_folder, config.get("writable_paths", []))
        except Failure as failure:
            problem = failure.message
        place = Place(cwd, home, job.tmp, [job.tmp], added)
        request = request_for(
            adapter,
            config,
            place,
            {"PAPERCLIP_RUN_ID": str(job.run_id)},
            prompt=PROMPT,
            instructions="You are being tested.",
            mcp_servers=config.get("mcp_servers", {}),
            is_trial=True,
        )
        yield Trial(job, request, plan_request(adapter, request, place), problem)


def _steps(adapter: Adapter, trial: Trial) -> Iterator[Step]:
    passed = {
        "command": _("Found %(path)s.") % {"path": trial.plan.command.argv[0]},
        "folder": _("The folder is there."),
    }
    problems = {"folder": trial.folder_problem}
    if adapter.has_model:
        passed |= {"login": _("No login was refused."), "model": _("It answered.")}
        if failure := _ask(adapter, trial):
            problems[_STEP_OF.get(failure.cause, "model")] = failure.message
        else:
            passed["login"] = _("The login works.")
    for name in filter(passed.__contains__, _LABELS):
        yield Step(name, not problems.get(name), problems.get(name) or passed[name])


def _ask(adapter: Adapter, trial: Trial) -> Failure | None:
    try:
        done = trial.job.perform(trial.plan, TRIAL_SECONDS)
    except OSError as error:
        return Failure(Cause.SETUP, str(error))
    reader = adapter.reader(trial.plan.terms.notes)
    for line in done.stdout.split("\n"):
        if line.startswith(reader.prefix):
            with suppress(Exception):  # as in a run, a line of an unforeseen form fails nothing
                list(reader.read_line(line))
    if done.exit_code is None and not (reader.has_result or reader.failure):
        message = _("There was no answer within %(n)s seconds.") % {"n": TRIAL_SECONDS}
        return Failure(Cause.TRANSIENT, message)
    return reader.conclude(done.exit_code, done.stdout[-4000:], done.stderr[-4000:])
