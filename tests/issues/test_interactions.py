import pytest

from agents.wakes.models import Wake
from tests.support import cast
from tests.support.issues import at, end_run, open_alerts

OPTIONS = [{"id": "red", "label": "Red"}, {"id": "blue", "label": "Blue"}]
QUESTION = {"id": "hue", "prompt": "Which?", "selectionMode": "single", "options": OPTIONS}
PAYLOADS = {
    "suggest_tasks": {"tasks": [{"clientKey": "a", "title": "A"}]},
    "ask_user_questions": {"questions": [QUESTION | {"required": True}]},
    "request_confirmation": {"prompt": "Deploy?"},
    "request_checkbox_confirmation": {"prompt": "Keep?", "options": OPTIONS},
}


@pytest.fixture
def issue(acme, ada):
    return acme.task(ada)


@pytest.fixture
def asker(acme, ada, issue):
    return cast.in_run(acme, ada, issue)


@pytest.fixture
def ask(asker, issue):
    def ask(kind="request_confirmation", payload=None, **fields):
        body = {"kind": kind, "payload": PAYLOADS[kind] | (payload or {}), **fields}
        row = asker.post(at(issue, "/interactions"), 201, **body)
        return at(issue, f"/interactions/{row['id']}")

    return ask


def statuses(api, issue):
    return [row["status"] for row in api.get(at(issue, "/interactions"))]


def test_who_may_resolve_follows_the_policy(acme, owner, bo, asker, ask):
    colleague = cast.in_run(acme, bo)

    asker.post(f"{ask()}/accept", 403)
    asker.post(f"{ask(resolverPolicy='board_or_agents')}/accept", 403)
    asker.post(f"{ask(resolverPolicy='anyone')}/accept", 200)
    colleague.post(f"{ask()}/accept", 200)
    colleague.post(f"{ask()}/withdraw", 403)
    colleague.post(f"{ask(resolverPolicy='human_only')}/accept", 403)
    cast.person("viewer", acme, "viewer").post(f"{ask()}/accept", 403)
    owner.post(f"{ask(resolverPolicy='human_only')}/accept", 200)


@pytest.mark.parametrize(
    ("policy", "action", "heard"),
    [
        ("wake_assignee", "accept", ["accepted"]),
        ("wake_assignee", "reject", ["rejected"]),
        ("wake_assignee", "cancel", ["cancelled"]),
        ("wake_assignee_on_accept", "accept", ["accepted"]),
        ("wake_assignee_on_accept", "reject", []),
        ("none", "accept", []),
    ],
)
def test_the_agent_or_else_a_person_hears_of_each_ending_once(
    owner, issue, asker, ask, policy, action, heard
):
    path = ask(continuationPolicy=policy)
    asker.patch(at(issue), status="in_review")
    end_run(asker)

    owner.post(f"{path}/{action}", 200)
    owner.post(f"{path}/{action}", 409)

    assert [w.context["interactionStatus"] for w in Wake.objects.filter(state="pending")] == heard
    assert open_alerts(issue) == ([] if heard else ["stalled"])


def test_a_repeated_key_replays_unless_the_content_differs(issue, asker, ask):
    assert ask(idempotencyKey="k") == ask(idempotencyKey="k")

    other = {"kind": "request_confirmation", "payload": {"prompt": "No?"}, "idempotencyKey": "k"}
    asker.post(at(issue, "/interactions"), 409, **other)


def test_answers_must_fit_the_questions(owner, ask):
    path = ask("ask_user_questions")

    for options in (["green"], ["red", "blue"], []):
        owner.post(f"{path}/respond", 422, answers=[{"questionId": "hue", "optionIds": options}])
    owner.post(f"{path}/respond", 422, answers=[{"questionId": "size", "optionIds": []}])
    owner.post(f"{path}/accept", 422)
    answer = {"questionId": "hue", "optionIds": [], "otherText": "Teal"}
    assert owner.post(f"{path}/respond", answers=[answer])["result"]["answers"] == [answer]


def test_ticked_boxes_must_be_within_bounds_and_default_to_the_defaults(owner, ask):
    bounds = {"minSelected": 1, "maxSelected": 1, "defaultSelectedOptionIds": ["blue"]}
    path = ask("request_checkbox_confirmation", bounds)

    for chosen in ([], ["red", "blue"], ["green"]):
        owner.post(f"{path}/accept", 422, selectedOptionIds=chosen)
    assert owner.post(f"{path}/accept")["result"]["selectedOptionIds"] == ["blue"]


def test_accepted_suggestions_become_a_tree_or_nothing(acme, owner, bo, issue, ask):
    tasks = [
        {"clientKey": "a", "title": "A", "assigneeAgentId": bo["id"]},
        {"clientKey": "b", "title": "B"},
        {"clientKey": "c", "title": "C", "parentClientKey": "b"},
    ]
    path = ask("suggest_tasks", {"tasks": tasks})

    owner.post(f"{path}/accept", 422, selectedClientKeys=["a", "c"])
    assert len(owner.get(f"{acme.path}/issues")) == 1

    made = owner.post(f"{path}/accept")["result"]["createdTasks"]
    parents = [owner.get(f"/issues/{each['issueId']}")["parentId"] for each in made]
    assert parents == [issue["id"], issue["id"], made[1]["issueId"]]
    assert cast.wakes(bo) == ["issue_assigned"]


def test_a_persons_comment_expires_questions_unless_they_opt_out(acme, owner, issue, asker, ask):
    for kind in PAYLOADS:
        ask(kind)
    ask(payload={"supersedeOnUserComment": False})

    asker.post(at(issue, "/comments"), body="Waiting")
    assert statuses(owner, issue) == ["pending"] * 5
    acme.comment(issue, "Do it differently")
    assert statuses(owner, issue) == ["pending", "expired", "expired", "expired", "pending"]
    owner.patch(at(issue), status="cancelled")
    assert statuses(owner, issue) == ["expired"] * 5


def test_a_confirmation_expires_when_its_document_changes(owner, issue, asker, ask):
    plan = at(issue, "/documents/plan")
    base = asker.put(plan, format="markdown", body="Spend $5")["latestRevisionId"]
    payload = {"target": {"type": "issue_document", "key": "plan", "revisionId": base}}
    path = ask(payload=payload, idempotencyKey="plan")
    assert ask(payload=payload, idempotencyKey="plan") == path

    asker.put(plan, format="markdown", body="Spend $5000", baseRevisionId=base)

    owner.post(f"{path}/accept", 409)
    stale = {"kind": "request_confirmation", "payload": {"prompt": "?", **payload}}
    asker.post(at(issue, "/interactions"), 422, **stale)


@pytest.mark.parametrize(
    ("kind", "change", "named"),
    [
        ("request_confirmation", {"prompt": 5}, "payload.prompt"),
        ("request_confirmation", {"version": 2}, "payload.version"),
        (
            "request_confirmation",
            {"target": {"type": "custom", "key": "k", "href": "javascript:x"}},
            "href",
        ),
        ("ask_user_questions", {"questions": [QUESTION, QUESTION]}, "questions"),
        ("ask_user_questions", {"questions": ["x"]}, "questions"),
        ("ask_user_questions", {"questions": [QUESTION | {"options": [{"id": "a"}]}]}, "label"),
        ("request_checkbox_confirmation", {"minSelected": 3}, "minSelected"),
        (
            "suggest_tasks",
            {"tasks": [{"clientKey": "a", "title": "A", "parentClientKey": "a"}]},
            "parentClientKey",
        ),
    ],
)
def test_a_bad_payload_is_named(acme, owner, kind, change, named):
    body = {"kind": kind, "payload": PAYLOADS[kind] | change}

    assert named in owner.post(at(acme.task(), "/interactions"), 400, **body)["error"]


def test_suggestions_cannot_name_another_companys_rows(rival, issue, asker):
    task = {"clientKey": "a", "title": "A", "assigneeAgentId": rival.hire()["id"]}

    asker.post(at(issue, "/interactions"), 404, kind="suggest_tasks", payload={"tasks": [task]})
