from itertools import count
from typing import Any

from django.utils.translation import gettext as _

from agents.staff.models import Agent, RuntimeProfile
from agents.staff.services.profiles import profile_create
from agents.wakes.models import Reason
from agents.wakes.triggers import trigger_context
from companies.activity import audit
from companies.base.api.wire import Json, camel, check_storable
from companies.base.errors import AgainstRule, Conflict, Forbidden, Invalid
from companies.base.writes import writing
from companies.org.actor import Actor, Can
from companies.vault.concealment import conceal
from companies.vault.models import Secret
from runs.adapters.base import Failure
from runs.adapters.model import ModelAdapter, model_access
from runs.engine.setup_check import check_setup
from runs.functions.checking import problems_with
from runs.functions.signatures import Signature, signature_of
from runs.models import Run
from runs.services import agent_wake

MAX_QUEUED = 1000


def model_connect(*, actor: Actor, **settings: Any) -> RuntimeProfile:
    """Make a profile of a provider's key, if its model answers. Call it outside any transaction."""
    given = {name: value for name, value in settings.items() if value != ""}
    try:
        access = model_access(given)
    except Failure as failure:
        raise AgainstRule(failure.message) from failure
    given |= {"provider": access["provider"], "model": access["model"]}
    config = {camel(name): value for name, value in given.items()}
    trial: Json = {"company_id": None, "adapter_type": ModelAdapter.name, "config": config}
    for step in check_setup(actor=actor, **trial):
        if not step.ok:
            raise AgainstRule(step.message)
    with writing(None):
        taken = set(RuntimeProfile.objects.values_list("name", flat=True))
        names = (access["model"] + f" ({number})" * (number > 1) for number in count(1))
        name = next(each for each in names if each not in taken)
        return profile_create(
            actor=actor, name=name, adapter_type=ModelAdapter.name, adapter_config=config
        )


def agent_trigger(*, actor: Actor, agent: Agent, input: Json, idempotency_key: str = "") -> Run:
    """Start a run of its own for this input. Call it outside any transaction."""
    actor.require(Can.WORK, agent.company_id)
    check_storable(input, [])
    signature = _fitting_signature(agent, input)
    secrets = {
        name: _reference(actor, agent, name, value)
        for name, value in input.items()
        if name in signature.secret_fields
    }
    plain = conceal(agent.company_id, {k: v for k, v in input.items() if k not in secrets})
    with writing(agent.company_id):
        if agent.runs.filter(status=Run.Status.QUEUED).count() >= MAX_QUEUED:
            problem = _("%(name)s has %(count)s runs waiting. Try again when it has caught up.")
            raise Conflict(problem % {"name": agent, "count": MAX_QUEUED})
        run = _wake(actor, agent, trigger_context(plain, secrets), idempotency_key)
        first = run.context.get("trigger", {})
        if (first.get("input"), first.get("secrets")) != (plain, secrets):
            raise Conflict(_("This idempotencyKey was used for other input. Choose another."))
    return run


def trigger_resume(*, actor: Actor, run: Run) -> Run:
    """Carry on, once, with a trigger whose run ended to wait for a person."""
    _require_own(actor, run)
    if "trigger" not in run.context or not run.events.filter(event_type="waiting").exists():
        raise AgainstRule(_("This run is not a trigger that waits for a person."))
    return _wake(actor, run.agent, {"trigger": run.context["trigger"]}, resumption_key(run))


def resumption_key(run: Run) -> str:
    return f"resumes {run.pk}"


def tool_call_record(*, actor: Actor, run: Run, **call: object) -> None:
    _require_own(actor, run)
    with writing(run.company_id):
        audit.record(actor, "agent.tool_called", run, **call)


def _require_own(actor: Actor, run: Run) -> None:
    if actor.agent_id != run.agent_id or not actor.run_id:
        raise Forbidden(_("Only the run's own agent, while it runs, may do this."))


def _fitting_signature(agent: Agent, input: Json) -> Signature:
    for in_doubt in (False, True):
        signature = signature_of(agent, in_doubt=in_doubt)
        if not (details := problems_with(input, signature)):
            return signature
    problems = (f"{'.'.join(map(str, d['path'])) or 'body'}: {d['message']}" for d in details)
    raise Invalid(" ".join(problems), details=details)


def _reference(actor: Actor, agent: Agent, name: str, given: Json) -> Json:
    actor.require(Can.MANAGE, agent.company_id)
    if not Secret.objects.filter(company_id=agent.company_id, pk=given["secretId"]).exists():
        problem = {"path": [name], "message": _("There is no such secret."), "code": "not_found"}
        raise Invalid(f"{name}: {problem['message']}", details=[problem])
    version = {"version": given["version"]} if type(given.get("version")) is int else {}
    return {"type": "secret_ref", "secretId": given["secretId"]} | version


def _wake(actor: Actor, agent: Agent, context: Json, idempotency_key: str) -> Run:
    run = agent_wake(
        actor=actor,
        agent=agent,
        reason=Reason.TRIGGERED,
        context=context,
        idempotency_key=idempotency_key,
        runs_alone=True,
    )
    if run is None:
        problem = _("%(name)s is paused, or is set not to run on demand. Change that first.")
        raise Conflict(problem % {"name": agent})
    return run
