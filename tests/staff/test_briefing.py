import pytest
from django.utils import timezone

from agents.staff.models import Agent
from runs.engine import briefing
from runs.engine.sessions import Recollection
from runs.models import Run
from tests.support import cast

FRESH = Recollection()


def run_of(api):
    return Run.objects.select_related("agent__company", "issue").get(pk=api.run_id)


def prompt(api, memory=FRESH):
    return briefing.prompt(run_of(api), [], memory, "")


def test_the_prompt_has_notes_answers_decisions_documents_and_colleagues(acme):
    agent = acme.hire()
    acme.hire(name="Designer", reportsTo=agent["id"], capabilities="Draws logos")
    task = acme.task(agent)
    own, path = cast.in_run(acme, agent, task), f"/issues/{task['id']}"
    own.put("/agents/me/memory/tone", value="Be formal")
    own.put(f"{path}/documents/plan", format="markdown", body="Steps")
    options = [{"id": "a", "label": "Crimson"}, {"id": "b", "label": "Navy"}]
    question = {"id": "q", "prompt": "Colour?", "selectionMode": "single", "options": options}
    asked = own.post(
        f"{path}/interactions", kind="ask_user_questions", payload={"questions": [question]}
    )
    answers = [{"questionId": "q", "optionIds": ["b"]}]
    acme.api.post(f"{path}/interactions/{asked['id']}/respond", answers=answers)
    request = {"type": "request_board_approval", "payload": {"title": "Buy a font"}}
    approval = own.post(f"{acme.path}/approvals", issueIds=[task["id"]], **request)
    acme.api.post(f"/approvals/{approval['id']}/reject", decisionNote="Use a free one")
    acme.comment(task, "Hurry")

    facts = ["Be formal", "Colour? Answer: Navy", "Use a free one", "Draws logos", "> Hurry"]
    text = prompt(own)
    assert [fact for fact in [*facts, "Document plan", "reports to you"] if fact not in text] == []

    resumed = prompt(own, Recollection("session", seen_until=timezone.now()))
    assert [fact for fact in facts if fact in resumed] == []
    assert "tone" in resumed


def test_author_and_reviewer_are_each_told_their_part(acme):
    author, reviewer = acme.hire(), acme.hire()
    stage = {"type": "review", "participants": [{"type": "agent", "agentId": reviewer["id"]}]}
    task = acme.task(author, executionPolicy={"stages": [stage]})
    writing = cast.in_run(acme, author, task)
    assert "it goes to a reviewer" in prompt(writing)

    writing.patch(f"/issues/{task['id']}", status="done", comment="Ready")
    Run.objects.update(status="succeeded")

    assert "You decide its review, stage 1 of 1" in prompt(cast.in_run(acme, reviewer, task))


def test_an_agent_that_may_not_delegate_is_not_told_of_colleagues(acme):
    acme.hire(name="Designer")
    agent = acme.hire(permissions={"canAssignTasks": False})
    assert "Designer" not in prompt(cast.in_run(acme, agent))


@pytest.mark.parametrize("size", [1, 30])
def test_the_prompt_is_bounded_and_takes_few_queries(acme, size, django_assert_num_queries):
    agent = acme.hire()
    for number in range(size):
        acme.hire()
        acme.api.put(f"/agents/{agent['id']}/memory/{number}", value="x" * 5000)
    run = run_of(cast.in_run(acme, agent, acme.task(agent)))

    with django_assert_num_queries(6):  # sub-tasks, requests, notes, goals, reports, others
        assert len(briefing.prompt(run, [], FRESH, "")) < 8000


def test_instructions_are_personalised_and_other_braces_stay(acme):
    acme.hire(name="Writer", instructions="Sign as {{agent.name}}. Keep {{ user.email }}.")
    text = briefing.instructions(Agent.objects.get(), {})
    assert text.endswith("Sign as Writer. Keep {{ user.email }}.")
