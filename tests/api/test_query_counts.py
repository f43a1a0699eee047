import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from runs.models import Run
from tests.support import cast
from tests.support.routines import RoutineUnderTest

# Each count includes one query for the token, and one for each row that the path names
# (none for a company).
COUNTS = {
    "{company}/agents": 4,  # agents, limits, spend
    "{company}/org": 2,
    "{company}/goals": 2,
    "{company}/projects": 4,  # projects, goals, workspaces
    "{company}/secrets": 2,
    "{company}/skills": 2,
    "{company}/activity": 2,
    "{company}/heartbeat-runs": 2,
    "{company}/live-runs": 2,
    "{agent}": 5,  # limits, spend, managers
    "{agent}/keys": 3,
    "{agent}/memory": 3,
    "{agent}/config-revisions": 4,  # revisions, the secrets to conceal
    "{agent}/skills": 2,
    "{agent}/task-sessions": 3,
    "/runtime-profiles": 2,
}


@pytest.mark.parametrize("size", [1, 8])
def test_lists_cost_the_same_queries_at_any_size(acme, size, django_assert_num_queries):
    agent = acme.hire()
    for _ in range(size):
        agent = acme.hire(reportsTo=agent["id"])
    for number in range(size):
        name = f"n{number}"
        goal = acme.api.post(f"{acme.path}/goals", title=name)
        acme.api.post(
            f"{acme.path}/projects", name=name, goalId=goal["id"], workspace={"cwd": "/a"}
        )
        acme.api.post(f"{acme.path}/secrets", name=name, value=name * 5)
        acme.api.post(f"{acme.path}/skills", name=name)
        acme.api.post("/runtime-profiles", name=name, adapterType="process")
        acme.api.put(f"/agents/{agent['id']}/memory/{name}", value=name)
        acme.api.post(f"/agents/{agent['id']}/skills/sync", mode="add", desiredSkills=[name])
        cast.in_run(acme, agent)

    for path, count in COUNTS.items():
        with django_assert_num_queries(count, info=path):
            acme.api.get(path.format(company=acme.path, agent=f"/agents/{agent['id']}"))


WORK_COUNTS = {
    "{company}/labels": 2,
    "{company}/approvals": 2,
    "{company}/budgets/overview": 5,
    "{company}/costs/summary": 4,
    "{company}/costs/by-agent": 3,
    "{company}/costs/by-provider": 2,
    "{company}/dashboard": 8,
    "{issue}/comments": 3,
    "{issue}/documents": 3,
    "{issue}/interactions": 3,
    "{issue}/work-products": 3,
    "{issue}/attachments": 3,
    "{issue}/approvals": 3,
    "{issue}/activity": 3,
    "{issue}/runs": 3,
    "{routine}": 6,  # the live firing and its task, triggers, history
    "{routine}/runs": 3,
}


@pytest.mark.parametrize("size", [1, 8])
def test_work_and_money_cost_the_same_queries_at_any_size(acme, size):
    post, task, routine = acme.api.post, acme.task(), RoutineUnderTest(acme)
    at = f"/issues/{task['id']}"
    for name in (f"n{number}" for number in range(size)):
        agent = acme.hire(budgetMonthlyCents=10)
        cost = {"provider": name, "model": name, "costCents": 9, "occurredAt": task["createdAt"]}
        post(f"{acme.path}/cost-events", agentId=agent["id"], **cost)
        post(f"{acme.path}/labels", name=name, color="#cc0000")
        post(f"{acme.path}/approvals", type="hire_agent", payload={}, issueIds=[task["id"]])
        acme.comment(task, name)
        acme.api.put(f"{at}/documents/{name}", format="markdown", body=name)
        post(f"{at}/interactions", kind="request_confirmation", payload={"prompt": name})
        post(f"{at}/work-products", type="branch", provider="git", title=name)
        acme.api.call("POST", f"{acme.path}{at}/attachments", files={"file": (name, b"text")})
        ended = {"status": "succeeded", "context": {}}
        Run.objects.create(company_id=acme.id, agent_id=agent["id"], issue_id=task["id"], **ended)
        routine.add("api")
        routine.run(payload={"name": name})

    def queries(path):
        with CaptureQueriesContext(connection) as made:
            acme.api.get(path.format(company=acme.path, issue=at, routine=routine.path))
        return len(made)

    assert {path: queries(path) for path in WORK_COUNTS} == WORK_COUNTS


def test_an_agent_reads_itself_in_few_queries(acme, django_assert_num_queries):
    own = acme.as_agent(acme.hire())
    with django_assert_num_queries(4):  # token, agent, limits, spend
        own.get("/agents/me")
