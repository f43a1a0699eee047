"""The steps after an import: resuming its agents, and giving them their secrets."""

from uuid import UUID

from django.utils.translation import gettext as _

from agents.issues.models import Issue
from agents.issues.services.waking import wake_assignee
from agents.packages.importing.history import BATCH
from agents.packages.importing.job import binding_of, secret_for
from agents.packages.importing.runtimes import Runtime, runtime_named
from agents.packages.models import Import
from agents.packages.selectors import needed_inputs, paused_agents, paused_routines
from agents.routines.models import Routine
from agents.routines.services.routines import routine_update
from agents.staff.models import Agent
from agents.staff.services.agents import agent_update
from agents.staff.services.status import agent_resume
from agents.wakes.models import Reason
from companies.base.errors import Invalid, Missing
from companies.base.writes import editing, writing
from companies.org.actor import Actor, Can
from companies.planning.services import project_update
from companies.vault.models import Secret


def import_resume(*, actor: Actor, record: Import, runtime: str = "") -> int:
    """Resume the import's agents and routines, and hand over its open tasks.

    Agents with nothing to run on get `runtime`. Returns how many agents were resumed.
    """
    with editing(actor, Can.MANAGE, record) as record:
        agents = paused_agents(record)
        for agent in agents:
            if runtime and Runtime.of(agent).is_unset:
                chosen = runtime_named(runtime)
                agent_update(actor=actor, agent=agent, **chosen.columns(agent.adapter_config))
            agent_resume(actor=actor, agent=agent)
        for routine in paused_routines(record):
            routine_update(actor=actor, routine=routine, status=Routine.Status.ACTIVE)
        ids = record.unstarted_issue_ids
        for start in range(0, len(ids), BATCH):
            issues = Issue.objects.filter(pk__in=ids[start : start + BATCH], has_news=True)
            for issue in issues.select_related("assignee_agent").order_by("number"):
                wake_assignee(actor, issue, Reason.ASSIGNED)
        record.change(paused_agent_ids=[], paused_routine_ids=[], unstarted_issue_ids=[])
    return len(agents)


def input_provide(
    *, actor: Actor, company_id: UUID, name: str, value: str = "", secret_id: UUID | None = None
) -> None:
    """Bind a new or an existing secret wherever a package asked for this variable."""
    actor.require(Can.MANAGE, company_id)
    actor.require_operator(_("environment variables"))
    if bool(value) == bool(secret_id):
        raise Invalid(_("Either type a value or choose a secret."), field="value")
    with writing(company_id):
        need = next((each for each in needed_inputs(company_id) if each.name == name), None)
        if need is None:
            raise Missing(_("Nothing needs %(name)s any more.") % {"name": name})
        if secret_id:
            secret = Secret.objects.need(company_id=company_id, pk=secret_id)
        else:
            secret = secret_for(actor, company_id, name, value)
        bound = {name: binding_of(secret)}
        for holder in need.holders:
            if isinstance(holder, Agent):
                config = holder.adapter_config
                env = (config.get("env") or {}) | bound
                agent_update(actor=actor, agent=holder, adapter_config=config | {"env": env})
            else:
                project_update(actor=actor, project=holder, env=holder.env | bound)
