import pytest

from tests.support import cast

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


def test_an_agent_reads_itself_in_few_queries(acme, django_assert_num_queries):
    own = acme.as_agent(acme.hire())
    with django_assert_num_queries(4):  # token, agent, limits, spend
        own.get("/agents/me")
