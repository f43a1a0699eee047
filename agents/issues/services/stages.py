"""Who may set an issue's review stages, and the form they are stored in."""

from uuid import UUID

from django.utils.translation import gettext as _

from agents.issues.models import Issue
from agents.issues.services import rules
from companies.base.api.bodies import Moment
from companies.base.api.wire import Json, plain
from companies.base.errors import AgainstRule, Forbidden
from companies.base.models import id_in, new_id
from companies.org.actor import Actor, Can, Role
from companies.org.models import Member


def principal(agent_id: UUID | None, user_id: UUID | None) -> Json | None:
    if not (agent_id or user_id):
        return None
    return plain({"type": "agent" if agent_id else "user", "agentId": agent_id, "userId": user_id})


def id_of(who: Json) -> str:
    return str(id_in(who.get("agentId" if who["type"] == "agent" else "userId")))


def assignment(who: Json | None) -> dict[str, UUID | None]:
    """The columns that give an issue to this participant, or to nobody."""
    columns: dict[str, UUID | None] = {"assignee_agent_id": None, "assignee_user_id": None}
    return columns | {f"assignee_{who['type']}_id": UUID(id_of(who))} if who else columns


def policy_values(actor: Actor, issue: Issue, sent: Json | None) -> Json:
    """The columns for an `executionPolicy`. One that is about the monitor keeps the stages."""
    sent = sent or {}
    monitor, stages = sent.get("monitor"), sent.get("stages") or []
    is_about_monitor = monitor or ("monitor" in sent and "stages" not in sent)
    if (is_about_monitor and not stages) or _gists(stages) == _gists(issue.stages):
        stages = issue.stages
    else:
        _check_may_change(actor, issue)
        stages = _stored(actor, issue, stages)
    policy = {"mode": "normal", "commentRequired": True, "stages": stages, "monitor": monitor}
    values: Json = {"execution_policy": policy if stages or monitor else None}
    if monitor:
        values["wake_at"] = Moment().run_validation(monitor["nextCheckAt"])
    elif (issue.execution_policy or {}).get("monitor"):
        values["wake_at"] = None
    return values


def _gists(stages: list[Json]) -> list[tuple[str, list[str]]]:
    return [(stage["type"], [id_of(who) for who in stage["participants"]]) for stage in stages]


def _check_may_change(actor: Actor, issue: Issue) -> None:
    if not issue.stages:
        return
    if actor.is_agent:
        raise Forbidden(_("Only a person may change a task's review stages. Ask in a comment."))
    is_working = issue.assignee_user_id == actor.user_id and not issue.is_under_review
    is_author = actor.is_user and (is_working or actor.id in (issue.author_ids or ()))
    if is_author and not actor.can(Can.OWN, issue.company_id):
        raise Forbidden(_("These stages review your own work. Ask an owner to change them."))


def _stored(actor: Actor, issue: Issue, stages: list[Json]) -> list[Json]:
    stored: list[Json] = [
        {
            "id": None,
            "type": stage["type"],
            "approvalsNeeded": 1,
            "participants": [_participant(actor, issue, who) for who in stage["participants"]],
        }
        for stage in stages
    ]
    # A stage keeps its id, and so its decision: first by being unchanged, then by its type.
    earlier = list(issue.stages)
    for keys in (("type", "participants"), ("type",)):
        for stage in stored:
            same = next((old for old in earlier if all(old[k] == stage[k] for k in keys)), None)
            if same and not stage["id"]:
                earlier.remove(same)
                stage["id"] = same["id"]
    return [stage | {"id": stage["id"] or str(new_id())} for stage in stored]


def _participant(actor: Actor, issue: Issue, who: Json) -> Json | None:
    agent_id, user_id = assignment(who).values()
    if agent_id:
        rules.check_assignee(actor, issue.company_id, agent_id)
    else:
        member = Member.objects.need(company_id=issue.company_id, user_id=user_id)
        if member.role not in (Role.OWNER, Role.MANAGER):
            raise AgainstRule(
                _("%(name)s may not change tasks. Name an owner or a manager.") % {"name": member}
            )
    return principal(agent_id, user_id)
