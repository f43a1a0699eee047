"""Shortcuts for tests that run in this process, where no engine is running."""

from django.conf import settings
from django.utils import timezone

from agents.issues.models import Issue
from agents.wakes.models import Wake
from companies.org.actor import Actor
from companies.org.credentials import actor_of, board_token_create
from companies.org.models import Member, User
from runs.models import Run
from tests.support.api import Api, in_process


def person(name, office=None, role=None, **fields):
    """A person's API client, with their `user` row attached."""
    user = User.objects.create_user(name, is_staff=True, **fields)
    if office:
        Member.objects.create(company_id=office.id, user=user, role=role)
    api = Api(in_process(), board_token_create(user=user, name="test"))
    api.user = user
    return api


def actor(api) -> Actor:
    return actor_of(api.user)


def in_run(office, agent, issue=None):
    """The agent's API client inside a run that has been handed its wakes and holds the issue."""
    run = Run.objects.create(
        company_id=office.id,
        agent_id=agent["id"],
        issue_id=issue and issue["id"],
        status="running",
        invocation_source="on_demand",
        context={"wakeReason": None, "wakes": []},
        host=settings.HOST_NAME,
        started_at=timezone.now(),
    )
    wakes = Wake.objects.filter(agent_id=agent["id"], issue_id=run.issue_id, state="pending")
    wakes.update(state="handed", run=run)
    api = office.as_agent(agent, {"id": run.pk})
    if issue:
        held = Issue.objects.filter(pk=issue["id"])
        held.update(execution_run=run)
        if held.filter(assignee_agent_id=agent["id"], status__in=["todo", "in_progress"]):
            claim = {"agentId": agent["id"], "expectedStatuses": ["todo", "in_progress"]}
            api.post(f"/issues/{issue['id']}/checkout", **claim)
    return api


def wakes(agent):
    """The reasons of the agent's pending wakes, oldest first."""
    pending = Wake.objects.filter(agent_id=agent["id"], state="pending").order_by("created_at")
    return [wake.reason for wake in pending]
