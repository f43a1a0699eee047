import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.issues.models import Issue
from tests.support import cast
from tests.support.issues import at, claim, end_run, forget_wakes, ids, later, open_alerts


def test_a_child_inherits_its_parents_project_and_can_block_it(acme, owner):
    project = owner.post(f"{acme.path}/projects", name="Site")
    parent = acme.task(projectId=project["id"])

    child = owner.post(
        at(parent, "/children"),
        201,
        title="Part",
        blockParentUntilDone=True,
        acceptanceCriteria=["It loads"],
    )

    assert (child["parentId"], child["projectId"]) == (parent["id"], project["id"])
    assert "- It loads" in child["description"]
    assert ids(acme.issue(parent)["blockedBy"]) == [child["id"]]
    assert ids(acme.issue(child)["blocks"]) == [parent["id"]]


def test_a_repeated_key_or_open_title_gives_the_first_issue(acme, owner):
    first = acme.task(title="Once", idempotencyKey="k")
    path = f"{acme.path}/issues"

    for body in ({"title": "Other", "idempotencyKey": "k"}, {"title": "Once"}):
        again = owner.post(path, 200, **body)
        assert (again["id"], again["deduplicated"]) == (first["id"], True)
    assert owner.post(path, 201, title="Once", allowDuplicate=True)["issueNumber"] == 2


def test_an_assignee_is_one_employed_agent_or_one_member(acme, owner, rival, ada, bo):
    issue, me = acme.task(), str(owner.user.pk)

    assert owner.patch(at(issue), assigneeAgentId="ada")["assigneeAgentId"] == ada["id"]
    owner.patch(at(issue), 404, assigneeAgentId="nobody")
    owner.patch(at(issue), 404, assigneeAgentId=rival.hire()["id"])
    owner.patch(at(issue), 422, assigneeUserId=me)
    owner.patch(at(issue), 404, assigneeAgentId=None, assigneeUserId=rival.api.user.pk)
    assert owner.patch(at(issue), assigneeAgentId=None, assigneeUserId=me)["assigneeUserId"] == me
    owner.patch(at(issue), 422, assigneeUserId=None, status="in_progress")
    owner.post(f"/agents/{bo['id']}/terminate")
    owner.patch(at(issue), 409, assigneeAgentId=bo["id"], assigneeUserId=None)


def test_every_filter_narrows_the_list(acme, owner, ada):
    label = owner.post(f"{acme.path}/labels", name="bug", color="#cc0000")
    goal = owner.post(f"{acme.path}/goals", title="Grow")
    plain = acme.task(status="backlog")
    hidden = owner.patch(at(acme.task()), hiddenAt=later())
    mine = acme.task(assigneeUserId=owner.user.pk, priority="high", dueAt=later(days=1))
    tagged = acme.task(labelIds=[label["id"]], goalId=goal["id"], parentId=plain["id"])
    since = later()
    cast.in_run(acme, ada).post(at(plain, "/comments"), body="Seen")

    def listed(**query):
        return ids(owner.get(f"{acme.path}/issues", **query))

    assert hidden["id"] not in listed(originKind="manual", touchedByUserId="me")
    assert len(listed(originKind="manual", touchedByUserId="me")) == 3
    assert listed(originId="x") == []
    for query in ({"assigneeUserId": "me"}, {"priority": "high"}, {"dueBefore": later(days=2)}):
        assert listed(**query) == [mine["id"]]
    for query in ({"labelId": label["id"]}, {"goalId": goal["id"]}, {"parentId": plain["id"]}):
        assert listed(**query) == [tagged["id"]]
    for query in ({"participantAgentId": ada["id"]}, {"updatedSince": since}):
        assert listed(**query) == [plain["id"]]
    assert listed(status="backlog,done") == [plain["id"]]
    assert "todo" in owner.get(f"{acme.path}/issues", 400, status="to-do")["error"]


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({"assigneeId": "x"}, "assigneeId"),
        ({"dueAt": "soon"}, "dueAt"),
        ({"unblockDescriptor": {"owner": 5, "action": "x"}}, "owner"),
        ({"unblockDescriptor": {"action": "x"}}, "owner"),
        ({"unblockDescriptor": {"owner": {"agentId": "x"}, "action": "x"}}, "owner"),
        ({"executionPolicy": {"stages": [{"type": "review", "participants": []}]}}, "participants"),
        (
            {
                "executionPolicy": {
                    "stages": [{"type": "review", "participants": [{"type": "user"}]}]
                }
            },
            "userId",
        ),
        ({"executionPolicy": {"monitor": {"nextCheckAt": 3}}}, "nextCheckAt"),
    ],
)
def test_a_bad_field_is_named_and_nothing_is_made(acme, owner, body, field):
    assert field in owner.post(f"{acme.path}/issues", 400, title="T", **body)["error"]
    assert not Issue.objects.exists()


def test_what_upstreams_clients_fill_in_is_accepted(acme, owner, bo):
    policy = {"mode": "normal", "commentRequired": True, "stages": [], "maxReviewRounds": None}
    issue = acme.task(workMode="standard", requestDepth=0, executionPolicy=policy)

    owner.patch(at(issue), workMode="standard", status="done", executionPolicy=policy)
    owner.post(at(issue, "/comments"), body="Again", resume=True, interrupt=False)

    assert acme.issue(issue)["status"] == "todo"
    assert owner.get(f"{acme.path}/issues", includeRoutineExecutions="true")


def test_labels_are_unique_coloured_and_detached_when_deleted(acme, owner, rival):
    path = f"{acme.path}/labels"
    label = owner.post(path, 201, name="bug", color="#cc0000")
    issue = acme.task(labelIds=[label["id"], label["id"]])

    owner.post(path, 409, name="bug", color="#000000")
    owner.post(path, 400, name="red", color="red")
    rival.api.post(f"{rival.path}/issues", 404, title="T", labelIds=[label["id"]])
    assert ids(owner.get(path)) == issue["labelIds"] == [label["id"]]
    owner.delete(f"/labels/{label['id']}")
    assert acme.issue(issue)["labels"] == []


def test_blocked_needs_something_that_can_end_the_wait(acme, owner, ada):
    issue = acme.task(ada)
    api = cast.in_run(acme, ada, issue)

    api.patch(at(issue), 422, status="blocked", comment="Stuck")
    assert owner.get(at(issue, "/comments")) == []
    api.patch(at(issue), status="blocked", unblockDescriptor={"owner": "board", "action": "Pay"})
    assert open_alerts(issue) == ["stalled"]

    assert api.patch(at(issue), status="in_progress")["unblockDescriptor"] is None
    assert open_alerts(issue) == []
    api.patch(at(issue), 422, status="blocked")


def test_an_agent_that_is_to_unblock_a_task_is_woken(acme, ada, bo):
    issue = acme.task(ada)
    descriptor = {"owner": {"agentId": bo["id"]}, "action": "Share the key"}

    cast.in_run(acme, ada, issue).patch(at(issue), status="blocked", unblockDescriptor=descriptor)

    assert cast.wakes(bo) == ["issue_unblock_requested"]


@pytest.mark.parametrize("way", ["person", "question", "approval", "wake", "monitor"])
def test_an_agent_moves_to_review_only_with_a_way_out(acme, owner, ada, way):
    issue = acme.task(ada)
    api = cast.in_run(acme, ada, issue)
    api.patch(at(issue), 422, status="in_review")

    if way == "question":
        api.post(at(issue, "/interactions"), kind="request_confirmation", payload={"prompt": "?"})
    elif way == "approval":
        request = {"type": "request_board_approval", "payload": {}, "issueIds": [issue["id"]]}
        api.post(f"{acme.path}/approvals", **request)
    extra = {
        "person": {"assigneeAgentId": None, "assigneeUserId": owner.user.pk},
        "wake": {"wakeAt": later(hours=1)},
        "monitor": {"executionPolicy": {"monitor": {"nextCheckAt": later(hours=1)}}},
    }

    assert api.patch(at(issue), status="in_review", **extra.get(way, {}))["status"] == "in_review"


def test_the_inbox_says_what_is_ready_and_what_is_running(acme, owner, ada):
    cancelled, done = acme.task(status="cancelled"), acme.task(status="done")
    stuck = acme.task(ada, blockedByIssueIds=[cancelled["id"], done["id"]])
    urgent = acme.task(ada, priority="critical")
    acme.task(ada, status="backlog")
    api = cast.in_run(acme, ada, urgent)

    first, second = api.get("/agents/me/inbox-lite")

    assert (first["id"], first["dependencyReady"]) == (urgent["id"], True)
    assert (first["activeRun"]["id"], first["activeRun"]["status"]) == (str(api.run_id), "running")
    assert (second["id"], second["activeRun"], second["dependencyReady"]) == (
        stuck["id"],
        None,
        False,
    )
    assert second["unresolvedBlockerIssueIds"] == [cancelled["id"]]
    assert "parts" not in first.keys() | urgent.keys()


def test_others_may_only_comment_while_a_run_holds_an_issue(acme, ada, bo):
    issue = acme.task(ada)
    holder, other = cast.in_run(acme, ada, issue), cast.in_run(acme, bo)

    other.post(at(issue, "/comments"), 201, body="A thought")
    other.patch(at(issue), 409, title="Mine")
    other.post(at(issue, "/release"), 409)
    other.post(at(issue, "/checkout"), 409, **claim(bo, "in_progress"))
    other.put(at(issue, "/documents/plan"), 409, format="markdown", body="x")
    other.post(at(issue, "/children"), 409, title="Wait", blockParentUntilDone=True)

    end_run(holder)
    again = cast.in_run(acme, ada)
    assert again.post(at(issue, "/checkout"), **claim(ada))["checkoutRunId"] == str(again.run_id)


def test_releasing_finished_work_does_not_undo_it(acme, ada):
    issue = acme.task(ada)
    api = cast.in_run(acme, ada, issue)
    api.patch(at(issue), status="done")

    assert api.post(at(issue, "/release"))["status"] == "done"


def test_comments_page_past_a_cursor_even_when_their_times_tie(acme, owner):
    issue = acme.task()
    made = sorted(acme.comment(issue, str(number))["id"] for number in range(4))
    comments = Issue.objects.get(pk=issue["id"]).comments
    comments.update(created_at=comments.first().created_at)

    assert ids(owner.get(at(issue, "/comments"), order="asc", after=made[1])) == made[2:]
    assert ids(owner.get(at(issue, "/comments"), afterCommentId=made[1])) == made[:1]
    assert owner.get(at(issue, "/heartbeat-context"))["commentCursor"]["totalComments"] == 4


def test_deleting_an_issue_frees_what_waited_for_it(acme, owner, ada, bo):
    parent = acme.task(ada)
    doomed = acme.task(parentId=parent["id"])
    waiting = acme.task(bo, blockedByIssueIds=[doomed["id"]])
    acme.comment(doomed, "A note")
    owner.put(at(doomed, "/documents/plan"), format="markdown", body="x")
    forget_wakes()

    owner.delete(at(doomed))

    assert acme.issue(waiting)["blockedBy"] == []
    assert cast.wakes(ada) == ["issue_children_completed"]
    assert cast.wakes(bo) == ["issue_blockers_resolved"]


def _has_cycle(edges):
    left = dict(edges)
    while leaves := [node for node, targets in left.items() if not targets & left.keys()]:
        for leaf in leaves:
            del left[leaf]
    return bool(left)


def test_a_link_is_refused_exactly_when_it_would_close_a_cycle(acme, owner):
    issues = [acme.task() for _ in range(5)]
    graphs = {field: {n: set() for n in range(5)} for field in ("parentId", "blockedByIssueIds")}
    nodes = st.integers(0, 4)

    @settings(max_examples=150)
    @given(st.sampled_from(sorted(graphs)), nodes, st.lists(nodes, max_size=3))
    def link(field, source, targets):
        targets = targets[:1] if field == "parentId" else targets
        value = [issues[target]["id"] for target in targets]
        wanted = graphs[field] | {source: set(targets)}
        body = {field: next(iter(value), None) if field == "parentId" else value}

        reply = owner.send("PATCH", at(issues[source]), json=body)

        assert reply.status_code == (422 if _has_cycle(wanted) else 200)
        if reply.is_success:
            graphs[field] = wanted
        stored = acme.issue(issues[source])
        for name, held in (("parentId", [stored["parentId"]]), ("blockedByIssueIds", None)):
            expected = {issues[target]["id"] for target in graphs[name][source]}
            assert set(held or stored[name]) - {None} == expected

    link()
