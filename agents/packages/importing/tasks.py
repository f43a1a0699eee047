"""Labels, and tasks with all that is on them."""

import re
from collections.abc import Sequence

from django.db.models import F
from django.utils import timezone
from django.utils.translation import gettext as _

from agents.budgets.services.coverage import keep_under_limits
from agents.issues.models import Issue, Part
from agents.issues.search.index import index_issues
from agents.issues.services import rules, stages
from agents.issues.services.labels import label_create, label_update
from agents.packages.format.package import Kind
from agents.packages.importing.history import BATCH, NewTask, numbers_give, tasks_store
from agents.packages.importing.job import Job, blaming
from agents.packages.importing.planning import Action, Step
from agents.packages.importing.task_parts import parts_import
from companies.activity import audit
from companies.base.api.wire import Json
from companies.base.models import check_no_cycle

Status = Issue.Status
_AS_GIVEN = ("priority", "billing_code", "request_depth", "due_at", "hidden_at", "started_at")
_ENDINGS = {"completed_at": Status.DONE, "cancelled_at": Status.CANCELLED}


def label_import(job: Job, step: Step) -> None:
    if step.action is Action.CREATE:
        step.row = label_create(actor=job.actor, company_id=job.company.pk, **step.item.values)
    else:
        step.row = label_update(actor=job.actor, label=step.row, **step.item.values)


def tasks_import(job: Job) -> None:
    steps = list(job.plan.changing(Kind.TASK))
    new = [step for step in steps if step.action is Action.CREATE]
    for step in new:
        step.row = Issue(company_id=job.company.pk)
    numbers_give(job.company.pk, [step.row for step in new], [_number(step) for step in new])
    for start in range(0, len(new), BATCH):
        batch = new[start : start + BATCH]
        tasks_store(job.actor, [_new_task(job, step) for step in batch])
        _finish(job, batch)
    replaced = [step for step in steps if step.action is Action.UPDATE]
    for step in replaced:
        with blaming(step.item):
            _replace(job, step)
    _finish(job, replaced)
    _budgets(job, steps)
    blockers = Issue.blocked_by.through.objects.filter(to_issue__company_id=job.company.pk)
    if any(step.item.values["blocked_by"] for step in new):
        held_up = Issue.objects.filter(pk__in=blockers.values("to_issue_id"))
        held_up.update(parts=F("parts").bitor(Part.DEPENDANTS.value))


def _budgets(job: Job, steps: Sequence[Step]) -> None:
    """Once all are stored, since a task's limit covers all that is below it."""
    new_ids = {step.row.pk for step in steps if step.action is Action.CREATE}
    for step in steps:
        with blaming(step.item):
            if step.row.parent_id and step.row.parent_id not in new_ids:
                keep_under_limits(job.actor, step.row, is_new=False)
            job.limit(step.row, step.item)


def _number(step: Step) -> int:
    match = re.search(r"-([0-9]{1,7})$", step.item.values["identifier"])
    return int(match[1]) if match else 0


def _columns(job: Job, step: Step) -> Json:
    plan, issue, given = job.plan, step.row, step.item.values
    agent_id = plan.id_of(Kind.AGENT, given["assignee"])
    is_for_person = given["assigned_to_person"] and not agent_id
    user_id = (issue.assignee_user_id or job.actor.user_id) if is_for_person else None
    status = given["status"] or (Status.TODO if agent_id or user_id else Status.BACKLOG)
    if not given["status"] and step.action is Action.UPDATE:
        status = issue.status
    if status == Status.IN_PROGRESS and not (agent_id or user_id):
        status = Status.TODO
    values = {
        "title": step.name,
        "description": step.item.body or given["description"],
        "status": status,
        "assignee_agent_id": agent_id,
        "assignee_user_id": user_id,
        "project_id": plan.id_of(Kind.PROJECT, given["project"]),
        "goal_id": plan.id_of(Kind.GOAL, given["goal"]),
        "parent_id": plan.id_of(Kind.TASK, given["parent"]),
        **{key: given[key] for key in _AS_GIVEN},
    }
    for key, ending in _ENDINGS.items():
        ended = given[key] or getattr(issue, key) or timezone.now()
        values[key] = ended if status == ending else None
    # Stages that a task has already are a check on its work, which no import takes away.
    if given["stages"] and not issue.stages:
        policy = {"stages": [_stage(job, each) for each in given["stages"]]}
        values |= stages.policy_values(job.actor, issue, policy)
    return values


def _stage(job: Job, given: Json) -> Json:
    """People do not travel, so whoever imports stands in for them, and for absent agents."""
    agents = [job.plan.find(Kind.AGENT, slug) for slug in given["agents"]]
    who = [
        stages.principal(agent.pk, None)
        for agent in agents
        if agent and agent.status != agent.Status.PENDING_APPROVAL
    ]
    if given["person"] or not who:
        who.append(stages.principal(None, job.actor.user_id))
    return {"type": given["type"], "participants": who}


def _links(job: Job, step: Step) -> tuple[set, set]:
    plan, given = job.plan, step.item.values
    labels = {plan.id_of(Kind.LABEL, name) for name in given["labels"]}
    blockers = {plan.id_of(Kind.TASK, slug) for slug in given["blocked_by"]}
    return labels - {None}, blockers - {None}


def _new_task(job: Job, step: Step) -> NewTask:
    issue, given = step.row, step.item.values
    with blaming(step.item):
        for name, value in _columns(job, step).items():
            setattr(issue, name, value)
    issue.created_at = given["created_at"] or issue.created_at
    issue.updated_at = given["updated_at"] or issue.created_at
    task = NewTask(issue, *_links(job, step))
    if task.is_for_an_agent_now:
        job.record.unstarted_issue_ids.append(str(issue.pk))
    return task


def _replace(job: Job, step: Step) -> None:
    issue, values = step.row, _columns(job, step)
    check_no_cycle(issue, "parent", values["parent_id"], _("A task cannot be part of itself."))
    if previous := issue.change(**values):
        index_issues([issue], is_new=False)
        audit.record_change(
            job.actor, "issue.updated", issue, previous, identifier=issue.identifier
        )
    if previous.keys() & {"assignee_agent_id", "status"} and NewTask(issue).is_for_an_agent_now:
        issue.change(has_news=True)
        job.record.unstarted_issue_ids.append(str(issue.pk))
    issue.refresh_from_db(fields=["parts"])
    label_ids, blocker_ids = _links(job, step)
    rules.labels_set(issue, label_ids)
    rules.blockers_set(issue, blocker_ids)


def _finish(job: Job, steps: Sequence[Step]) -> None:
    parts_import(job, steps)
    for step in steps:
        given = step.item.values
        is_touched = given["documents"] or given["attachments"] or given["work_products"]
        if given["updated_at"] and (is_touched or step.action is Action.UPDATE):
            Issue.objects.filter(pk=step.row.pk).update(updated_at=given["updated_at"])
        job.keep(step, identifier=given["identifier"])
    if steps:
        job.advance(len(steps))
