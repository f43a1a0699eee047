import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from agents.issues.models import Issue
from tests.support import cast
from tests.support.issues import at, claim


def count(request):
    """Leaves out what only one database needs: the company's lock, and SQLite's trigrams."""
    with CaptureQueriesContext(connection) as queries:
        request()
    own = ("SAVEPOINT", "FOR NO KEY UPDATE", "INSERT INTO issues_trigrams", "pg_notify")
    return sum(not any(part in query["sql"] for part in own) for query in queries)


@pytest.mark.parametrize("size", [1, 15])
def test_the_hot_routes_take_few_queries_however_much_there_is(acme, owner, ada, size):
    for _ in range(size):
        acme.comment(acme.task(ada), "A note")
    issue, held, free = acme.task(status="backlog"), acme.task(ada), acme.task()
    key, issues = acme.as_agent(ada), f"{acme.path}/issues"
    inbox = count(lambda: key.get("/agents/me/inbox-lite"))
    run = cast.in_run(acme, ada, held)

    counts = {
        "inbox": inbox,
        "get": count(lambda: key.get(at(issue))),
        "context": count(lambda: key.get(at(issue, "/heartbeat-context"))),
        "list": count(lambda: key.get(issues)),
        "search": count(lambda: key.get(issues, q="task")),
        "comment": count(lambda: acme.comment(issue, "A note")),
        "patch": count(lambda: owner.patch(at(issue), description="New")),
        "create": count(lambda: acme.task(status="backlog")),
        "repeat": count(lambda: run.post(at(held, "/checkout"), **claim(ada))),
        "checkout": count(lambda: run.post(at(free, "/checkout"), **claim(ada))),
    }

    assert counts == {
        "inbox": 2,  # key, issues
        "get": 2,  # key, issue
        "context": 2,
        "list": 2,
        "search": 3 + (connection.vendor == "sqlite"),  # key, its rarity, matches, issues
        # Token, issue, secrets and the issue under the lock; the change itself; its search
        # entry; answered alerts; the audit row and its live event.
        "comment": 10,
        "patch": 9,
        "create": 8,  # token, secrets, twins, number, issue, search entries, audit, event
        "repeat": 4,  # key, run, issue, secrets
        "checkout": 11,  # and under the lock: issue, agent, runs, blockers, update, audit, event
    }


@pytest.mark.parametrize("size", [1, 10])
def test_an_issue_with_everything_takes_one_query_for_each_kind(acme, owner, ada, size):
    label = owner.post(f"{acme.path}/labels", name="bug", color="#cc0000")
    blockers = [acme.task(labelIds=[label["id"]])["id"] for _ in range(size)]
    issue = acme.task(ada, labelIds=[label["id"]], blockedByIssueIds=blockers)
    for number in range(size):
        acme.task(ada, blockedByIssueIds=[issue["id"]])
        acme.comment(issue, "A note")
        owner.put(at(issue, f"/documents/d{number}"), format="markdown", body="x")
        owner.post(at(issue, "/work-products"), type="branch", provider="git", title="b")
    key = acme.as_agent(ada)

    assert count(lambda: key.get(at(issue))) == 8
    assert count(lambda: key.get(at(issue, "/heartbeat-context"))) == 7
    assert count(lambda: key.get(f"{acme.path}/issues")) == 4
    assert count(lambda: key.get("/agents/me/inbox-lite")) == 3


@pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL plans from statistics")
@pytest.mark.parametrize(
    ("name", "column"),
    [
        ("status=todo", "status"),
        ("status=todo,blocked", "status"),
        ("assigneeAgentId={}", "assignee_agent_id"),
        ("assigneeUserId={}", "assignee_user_id"),
        ("parentId={}", "parent_id"),
        ("projectId={}", "project_id"),
    ],
)
def test_a_filtered_list_goes_straight_to_its_rows(acme, owner, name, column):
    with CaptureQueriesContext(connection) as queries:
        owner.get(f"{acme.path}/issues?{name.format(acme.id)}")
    (sql,) = (query["sql"] for query in queries if Issue._meta.db_table in query["sql"])

    with connection.cursor() as cursor:
        assert f"{column}=?" in str(cursor.execute(f"EXPLAIN QUERY PLAN {sql}").fetchall())
