import pytest

from agents.issues.models import Issue
from agents.issues.selectors import is_waiting
from agents.wakes.models import Wake
from tests.support import cast
from tests.support.issues import at, claim, forget_wakes, later, open_alerts


@pytest.mark.parametrize(
    ("start", "path", "body", "reasons"),
    [
        ("backlog", "", {"status": "todo"}, ["issue_status_changed"]),
        ("backlog", "", {"priority": "high"}, []),
        ("backlog", "/comments", {"body": "Any view?"}, ["issue_commented"]),
        ("todo", "", {"status": "backlog", "comment": "Parked"}, []),
        ("todo", "/comments", {"body": "Hello @Ada"}, ["issue_commented"]),
        ("todo", "", {"comment": "Hello"}, ["issue_commented"]),
        ("todo", "", {"status": "done", "comment": "Did it myself"}, []),
        ("in_review", "/comments", {"body": "Hello"}, ["issue_commented"]),
        ("done", "/comments", {"body": "Not fixed"}, ["issue_reopened_via_comment"]),
        ("cancelled", "", {"reopen": True, "comment": "Go"}, ["issue_reopened_via_comment"]),
        ("done", "", {"reopen": True}, ["issue_status_changed"]),
    ],
)
def test_a_persons_change_wakes_the_assignee_once(acme, owner, ada, start, path, body, reasons):
    issue = acme.task(ada, status=start)
    forget_wakes()

    (owner.post if path else owner.patch)(at(issue, path), **body)

    assert cast.wakes(ada) == reasons


def test_assignment_and_checkout_wake_but_not_in_the_backlog(acme, owner, ada, bo):
    acme.task(ada, status="backlog")
    assert cast.wakes(ada) == []

    owner.patch(at(acme.task()), assigneeAgentId=ada["id"])
    owner.post(at(acme.task(), "/checkout"), **claim(bo))

    assert (cast.wakes(ada), cast.wakes(bo)) == (["issue_assigned"], ["issue_checked_out"])


def test_a_mention_wakes_by_name_or_link_but_not_from_code(acme, ada, bo):
    li = acme.hire(name="李明")

    acme.comment(acme.task(), f"请@李明看看, [@x](agent://{ada['id']}) `@Bo` me@bo.example")

    assert cast.wakes(li) == cast.wakes(ada) == ["issue_comment_mentioned"]
    assert cast.wakes(bo) == []


def test_only_the_last_blocker_and_the_last_child_wake_and_only_once(acme, owner, ada, bo):
    parent = acme.task(ada)
    one, two = (acme.task(parentId=parent["id"]) for _ in range(2))
    acme.task(bo, status="blocked", blockedByIssueIds=[one["id"], two["id"]])
    forget_wakes()

    owner.patch(at(one), status="done")
    assert cast.wakes(ada) == cast.wakes(bo) == []
    owner.patch(at(two), status="done")
    assert cast.wakes(bo) == ["issue_blockers_resolved"]
    owner.patch(at(two), status="cancelled")
    assert cast.wakes(ada) == ["issue_children_completed"]


def test_moving_the_last_open_child_away_ends_the_parents_wait(acme, owner, ada):
    child = acme.task(parentId=acme.task(ada)["id"])
    forget_wakes()

    owner.patch(at(child), parentId=None)

    assert cast.wakes(ada) == ["issue_children_completed"]


def test_a_cancelled_blocker_tells_the_agent_or_else_a_person(acme, owner, ada):
    blocker = acme.task()
    agents = acme.task(ada, blockedByIssueIds=[blocker["id"]])
    persons = acme.task(assigneeUserId=owner.user.pk, blockedByIssueIds=[blocker["id"]])
    forget_wakes()

    owner.patch(at(blocker), status="cancelled")

    assert cast.wakes(ada) == ["issue_blocker_cancelled"]
    assert (open_alerts(agents), open_alerts(persons)) == ([], ["blocker_cancelled"])
    cast.in_run(acme, ada).patch(at(persons), blockedByIssueIds=[])
    assert open_alerts(persons) == []


@pytest.mark.parametrize("is_on_it", [True, False])
@pytest.mark.parametrize("reopening", ["comment", "flag", "status", "checkout"])
def test_an_agents_own_writes_never_wake_it(acme, ada, is_on_it, reopening):
    issue = acme.task(ada, status="todo" if is_on_it else "done")
    api = cast.in_run(acme, ada, issue if is_on_it else None)
    api.patch(at(issue), status="done", comment="Done, @Ada")
    api.patch(at(issue), assigneeAgentId=ada["id"])

    if reopening == "comment":
        api.post(at(issue, "/comments"), body="@Ada again", reopen=True)
    elif reopening == "checkout":
        api.post(at(issue, "/checkout"), **claim(ada, "done"))
    else:
        api.patch(at(issue), **{"reopen": True} if reopening == "flag" else {"status": "todo"})
    api.post(at(issue, "/release"))
    api.patch(at(issue), assigneeAgentId=ada["id"], status="backlog")
    api.post(at(issue, "/comments"), body="Parked")
    api.patch(at(issue), status="todo")
    child = api.post(at(issue, "/children"), title="Part", blockParentUntilDone=True)
    api.patch(at(child), status="done")
    asked = api.post(
        at(issue, "/interactions"),
        kind="request_confirmation",
        payload={"prompt": "?"},
        continuationPolicy="wake_assignee",
        addresseeAgentId=ada["id"],
    )
    api.post(at(issue, f"/interactions/{asked['id']}/withdraw"))

    assert cast.wakes(ada) == []
    acme.comment(issue, "Carry on")
    assert cast.wakes(ada) == ["issue_commented"]


def test_an_issue_has_one_scheduled_wake_which_goes_with_its_assignee(acme, owner, ada, bo):
    issue = acme.task(ada)
    api = cast.in_run(acme, ada, issue)
    api.patch(at(issue), wakeAt=later(hours=1))

    row = api.patch(at(issue), wakeAt=later(hours=2), wakeNote="Check the build")

    wake = Wake.objects.get(state="pending")
    assert (wake.reason, wake.context) == ("issue_monitor_due", {"note": "Check the build"})
    assert wake.due_at == Issue.objects.get().wake_at
    assert row["monitorNextCheckAt"] == row["wakeAt"]
    api.patch(at(issue), 422, wakeAt=later(hours=-1))
    api.patch(at(issue), 422, wakeAt=later(days=400))
    assert owner.patch(at(issue), assigneeAgentId=bo["id"])["wakeAt"] is None
    assert cast.wakes(ada) == []


def test_a_wake_that_could_never_come_is_refused(acme, owner):
    deaf = acme.hire(heartbeat={"wakeOnDemand": False})

    for issue in (acme.task(), acme.task(deaf)):
        owner.patch(at(issue), 422, wakeAt=later(hours=1))


@pytest.mark.parametrize("cause", ["question", "approval", "child", "blocker", "wake"])
def test_an_issue_is_waiting_while_something_will_move_it(acme, owner, ada, bo, cause):
    issue = acme.task(ada)
    api = cast.in_run(acme, ada, issue)
    api.post(at(issue, "/comments"), body="@Bo for your information")
    assert not is_waiting(Issue.objects.get(pk=issue["id"]))

    if cause == "question":
        api.post(at(issue, "/interactions"), kind="request_confirmation", payload={"prompt": "?"})
    elif cause == "approval":
        request = {"type": "request_board_approval", "payload": {}, "issueIds": [issue["id"]]}
        api.post(f"{acme.path}/approvals", **request)
    elif cause == "child":
        acme.task(bo, parentId=issue["id"])
    elif cause == "blocker":
        api.patch(at(issue), blockedByIssueIds=[acme.task()["id"]])
    else:
        api.patch(at(issue), wakeAt=later(hours=1))

    assert is_waiting(Issue.objects.get(pk=issue["id"]))
