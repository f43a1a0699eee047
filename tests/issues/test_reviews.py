import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import cast
from tests.support.issues import at, claim, end_run, gated, later, stage


@pytest.fixture
def cy(acme):
    return acme.hire(name="Cy")


def act(acme, agent, issue, expect=None, **changes):
    """One whole run of the agent, which makes one change."""
    api = cast.in_run(acme, agent, issue)
    row = api.patch(at(issue), expect, **changes)
    end_run(api)
    return row


@pytest.fixture
def submitted(acme, ada, bo):
    return act(acme, ada, acme.task(ada, **gated(stage(bo))), status="done")


def test_work_passes_each_stage_and_resumes_where_it_was_sent_back(acme, ada, bo, cy):
    issue = acme.task(ada, **gated(stage(bo), stage(cy, kind="approval")))

    row = act(acme, ada, issue, status="done")
    assert (row["status"], row["assigneeAgentId"], row["completedAt"]) == (
        "in_review",
        bo["id"],
        None,
    )
    assert cast.wakes(bo) == ["execution_review_requested"]
    act(acme, bo, issue, 422, status="done")
    act(acme, bo, issue, status="done", comment="Good")
    assert cast.wakes(cy) == ["execution_approval_requested"]
    row = act(acme, cy, issue, status="in_progress", comment="Add tests")
    assert (row["status"], row["assigneeAgentId"]) == ("in_progress", ada["id"])
    assert cast.wakes(ada) == ["execution_changes_requested"]
    assert act(acme, ada, issue, status="done")["assigneeAgentId"] == cy["id"]
    row = act(acme, cy, issue, status="done", comment="Agreed")

    state, stages = row["executionState"], row["executionPolicy"]["stages"]
    assert (row["status"], state["status"]) == ("done", "completed")
    assert state["completedStageIds"] == [each["id"] for each in stages]
    assert [each["actorName"] for each in state["decisions"]] == ["Bo", "Cy", "Cy"]


def test_the_author_cannot_change_drop_cancel_or_hide_its_way_out(acme, ada, bo, cy):
    issue = acme.task(ada, **gated(stage(bo)))
    api = cast.in_run(acme, ada, issue)

    for policy in (None, {}, {"stages": []}, {"stages": [stage(ada)]}, {"stages": [stage(cy)]}):
        api.patch(at(issue), 403, executionPolicy=policy, status="done")
    api.patch(at(issue), 422, status="cancelled")
    api.patch(at(issue), 422, hiddenAt=later())
    api.patch(at(issue), 422, assigneeAgentId=bo["id"])
    monitor = {"stages": [], "monitor": {"nextCheckAt": later(hours=1)}}
    assert api.patch(at(issue), executionPolicy=monitor)["executionPolicy"]["stages"]

    row = api.patch(at(issue), status="done", assigneeAgentId=cy["id"])
    assert (row["status"], row["assigneeAgentId"], row["wakeAt"]) == ("in_review", bo["id"], None)


def test_only_the_reviewer_moves_an_issue_under_review(acme, ada, bo, cy, submitted):
    for agent in (ada, cy):
        api = cast.in_run(acme, agent)
        for status in ("done", "in_progress", "todo", "cancelled"):
            api.patch(at(submitted), 422, status=status, comment="Fine")
        api.patch(at(submitted), 422, assigneeAgentId=agent["id"])
        api.post(at(submitted, "/release"), 409)
        api.post(at(submitted, "/checkout"), 409, **claim(agent, "in_review"))

    reviewer = cast.in_run(acme, bo, submitted)
    reviewer.post(at(submitted, "/release"), 422)
    reviewer.patch(at(submitted), 422, assigneeAgentId=ada["id"])
    held = reviewer.post(at(submitted, "/checkout"), **claim(bo, "in_review"))
    assert (held["status"], held["executionState"]) == ("in_review", submitted["executionState"])


@pytest.mark.parametrize("way", ["reassign", "release"])
def test_an_author_who_hands_the_work_on_still_cannot_pass_it(acme, owner, ada, bo, cy, way):
    issue = acme.task(ada, **gated(stage(ada, cy)))
    api = cast.in_run(acme, ada, issue)
    if way == "release":
        api.post(at(issue, "/release"))
    api.patch(at(issue), assigneeAgentId=bo["id"])
    end_run(api)

    row = act(acme, bo, issue, status="done", assigneeAgentId=ada["id"])

    assert row["assigneeAgentId"] == cy["id"]
    owner.patch(at(issue), 422, assigneeAgentId=ada["id"])


def test_a_manager_who_delegates_may_review(acme, ada, bo):
    issue = acme.task(ada)
    act(acme, ada, issue, 422, **gated(stage(ada)))

    act(acme, ada, issue, assigneeAgentId=bo["id"], **gated(stage(ada)))

    assert act(acme, bo, issue, status="done")["assigneeAgentId"] == ada["id"]


def test_an_issue_made_as_done_goes_to_review(acme, ada, bo):
    api, path = cast.in_run(acme, ada), f"{acme.path}/issues"

    api.post(path, 422, title="Mine", status="done", **gated(stage(ada)))
    row = api.post(path, title="Mine", status="done", **gated(stage(bo)))

    assert (row["status"], row["assigneeAgentId"]) == ("in_review", bo["id"])
    assert cast.wakes(bo) == ["execution_review_requested"]


@pytest.mark.parametrize("ending", ["approved", "cancelled"])
def test_reopened_work_returns_to_its_author_and_is_reviewed_again(
    acme, owner, ada, bo, submitted, ending
):
    if ending == "approved":
        act(acme, bo, submitted, status="done", comment="Good")
    else:
        owner.patch(at(submitted), status="cancelled")

    acme.comment(submitted, "One more thing")

    row = acme.issue(submitted)
    assert (row["assigneeAgentId"], row["executionState"]) == (ada["id"], None)
    assert cast.wakes(ada) == ["issue_reopened_via_comment"]
    assert act(acme, ada, submitted, status="done")["status"] == "in_review"


@pytest.mark.parametrize("extra", [{}, {"executionPolicy": None}])
def test_a_stage_that_a_person_skips_reads_as_skipped(owner, bo, submitted, extra):
    row = owner.patch(
        at(submitted), status="done", comment="No time", onBehalfOfUserId=bo["id"], **extra
    )

    state = row["executionState"]
    assert (row["status"], state["status"], state["completedStageIds"]) == ("done", "skipped", [])
    assert state["skippedStageIds"] == [submitted["executionState"]["currentStageId"]]
    assert [(d["outcome"], d["actorId"]) for d in state["decisions"]] == [
        ("skipped", str(owner.user.pk))
    ]


def test_a_person_replaces_the_reviewer_or_drops_the_stage(owner, ada, cy, submitted):
    owner.patch(at(submitted), 422, assigneeAgentId=cy["id"])

    row = owner.patch(at(submitted), **gated(stage(cy)))
    assert (row["assigneeAgentId"], row["executionState"]["skippedStageIds"]) == (cy["id"], [])
    assert cast.wakes(cy) == ["execution_review_requested"]

    row = owner.patch(at(submitted), executionPolicy=None)
    assert (row["status"], row["assigneeAgentId"]) == ("in_progress", ada["id"])
    assert row["executionState"]["lastDecisionOutcome"] == "skipped"


def test_a_person_who_did_the_work_is_held_to_the_stages_too(acme, owner):
    author = cast.person("author", acme, "manager")
    issue = acme.task(assigneeUserId=author.user.pk, **gated(stage(author, owner)))

    author.patch(at(issue), 403, executionPolicy=None)
    assert author.patch(at(issue), status="done")["assigneeUserId"] == str(owner.user.pk)
    author.patch(at(issue), 422, status="done", comment="Fine by me")

    state = owner.patch(at(issue), status="done", comment="Good")["executionState"]
    assert (state["status"], state["lastDecisionOutcome"]) == ("completed", "approved")


def test_reviewers_must_belong_to_the_company_and_be_able_to_decide(acme, owner, rival):
    viewer, path = cast.person("viewer", acme, "viewer"), f"{acme.path}/issues"

    owner.post(path, 404, title="T", **gated(stage(rival.hire())))
    owner.post(path, 404, title="T", **gated(stage(rival.api)))
    owner.post(path, 422, title="T", **gated(stage(viewer)))


def test_a_reviewer_of_two_stages_in_a_row_is_woken_for_the_second(acme, ada, bo):
    issue = acme.task(ada, **gated(stage(bo), stage(bo, kind="approval")))
    act(acme, ada, issue, status="done")

    act(acme, bo, issue, status="done", comment="Good")

    assert cast.wakes(bo) == ["execution_approval_requested"]


def test_nothing_that_an_author_and_a_colleague_do_closes_the_issue(acme, ada, bo, cy):
    statuses = ["backlog", "todo", "in_progress", "in_review", "done", "cancelled"]
    change = st.fixed_dictionaries(
        {"comment": st.just("Fine")},
        optional={
            "status": st.sampled_from(statuses),
            "assigneeAgentId": st.sampled_from([None, ada["id"], bo["id"], cy["id"]]),
            "executionPolicy": st.sampled_from([None, {"stages": [stage(cy)]}]),
            "reopen": st.just(True),
        },
    )
    move = st.tuples(st.sampled_from([0, 1]), change | st.sampled_from(["release", "checkout"]))

    @settings(max_examples=30)
    @given(st.lists(move, min_size=3, max_size=8))
    def play(moves):
        issue = acme.task(ada, **gated(stage(ada, bo)))
        end_run(cast.in_run(acme, ada, issue))
        runs = [cast.in_run(acme, ada), cast.in_run(acme, cy)]
        for who, what in moves:
            if isinstance(what, dict):
                reply = runs[who].send("PATCH", at(issue), json=what)
            else:
                body = claim((ada, cy)[who], *statuses) if what == "checkout" else {}
                reply = runs[who].send("POST", at(issue, f"/{what}"), json=body)
            assert reply.status_code < 500
            assert reply.json().get("status") not in ("done", "cancelled")
        assert acme.issue(issue)["executionPolicy"] == issue["executionPolicy"]

    play()
