import ast
import csv
import io
from pathlib import Path

import pytest
from django.conf import settings

from agents.approvals.models import Approval
from agents.budgets.models import Incident
from agents.issues.models import Interaction
from companies.activity.models import Activity
from paperclip_site.admin import activity
from paperclip_site.admin.sentences import SENTENCES, wording
from tests.admin.support import Page, furnish
from tests.support.money import ask, spend, waiting

TRAIL = "/admin/activity/activity/"
# The actions whose names are put together, by their fixed beginning.
FAMILIES = {
    "approval.": [status for status in Approval.Status.values if status != "pending"],
    "budget.": [f"{kind}_threshold_crossed" for kind in Incident.Threshold.values],
    "issue.thread_interaction_": [each for each in Interaction.Status.values if each != "pending"],
}


def recorded_actions():
    """Every action that the source can record, through whatever helper passes it on."""
    root = Path(settings.BASE_DIR)
    packages = ("companies", "agents", "runs", "paperclip_site")
    trees = [
        ast.parse(path.read_text()) for name in packages for path in (root / name).rglob("*.py")
    ]
    nodes = [node for tree in trees for node in ast.walk(tree)]
    places = {
        node.name: names.index("action")
        for node in nodes
        if isinstance(node, ast.FunctionDef)
        and (names := [each.arg for each in node.args.args])[:2] == ["actor", "action"]
    }
    values = [
        node.args[places[name]]
        for node in nodes
        if isinstance(node, ast.Call)
        and (name := ast.unparse(node.func).rpartition(".")[2]) in places
        and len(node.args) > 1
    ]
    values += [
        node.value
        for node in nodes
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "action"
    ]
    while values:
        match values.pop():
            case ast.Constant(str(action)):
                yield action
            case ast.IfExp(body=one, orelse=other):
                values += [one, other]
            case ast.JoinedStr([ast.Constant(start), *_]):
                yield from (start + end for end in FAMILIES[start])


def exported(tab, query=""):
    content = b"".join(tab.get(f"{TRAIL}export/{query}").streaming_content)
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))


@pytest.mark.one_database
def test_every_action_has_a_sentence_and_every_sentence_an_action():
    assert set(recorded_actions()) == {key.partition(" ")[0] for key in SENTENCES}


@pytest.mark.one_database
def test_every_sentence_can_be_filled_in():
    values = wording(Activity(action="agent.created"))[1]

    assert all("{" not in str(sentence).format(**values) for sentence in SENTENCES.values())


def test_the_story_of_a_budget_reads_in_words(acme, tab):
    ada = acme.hire(name="Ada", budgetMonthlyCents=1000)
    spend(acme, ada, 1000)
    acme.api.post(f"/approvals/{waiting(acme)[0]['id']}/approve", amountCents=500)
    acme.api.patch(f"/agents/{ada['id']}/budgets", budgetMonthlyCents=2000)
    acme.api.patch(f"/agents/{ada['id']}", reportsTo=acme.hire()["id"], title="Editor")
    ask(acme, acme.as_agent(ada), 45_000)

    text = Page(tab, TRAIL).text

    for sentence in [
        "owner hired Ada",
        "owner reported a cost of $10.00 for m",
        "Paperclip stopped work at $10.00 of $10.00.",
        "Paperclip paused Ada, whose budget is spent",
        "owner raised the monthly budget of Ada by $5.00 for the month",
        "owner set the monthly budget of Ada to $20.00 · it was $10.00",
        "owner changed Ada · job title, manager",
        "Ada asked for approval: Buy a domain · $450.00",
    ]:
        assert sentence in text


def test_a_line_sent_to_the_api_never_reads_as_a_fact(acme, tab):
    claim = {"actorId": "x", "entityType": "approval", "entityId": "1"}
    odd = {"previous": 7, "micros": "many", "status": []}
    acme.api.post(f"{acme.path}/activity", action="approval.approved", details=odd, **claim)

    assert "owner noted “approval.approved”" in Page(tab, TRAIL).text
    assert exported(tab)[0]["sentence"] == "owner noted “approval.approved”"


def test_the_export_holds_what_the_filters_show_and_no_formula(acme, rival, tab):
    furnish(rival, "Foreign")
    things = furnish(acme, "=1+1{who}")

    everything, by_agent = exported(tab), exported(tab, f"?agent={things.agent.pk}")
    of_goal = Page(tab, f"{TRAIL}?entity_id={things.goal.pk}").text

    assert len(everything) == Activity.objects.filter(company_id=acme.id).count()
    assert {line["who"] for line in by_agent} == {f"'{things.agent.name}"}
    assert not [cell for line in everything for cell in line.values() if cell.startswith("=")]
    assert f"set the goal {things.goal}" in of_goal and "History of" in of_goal
    assert "hired" not in of_goal


def test_too_long_an_export_asks_for_a_filter(acme, tab, monkeypatch):
    monkeypatch.setattr(activity, "MOST_EXPORTED", 1)
    acme.task()

    assert b"Filter it" in tab.get(f"{TRAIL}export/", follow=True).content
    assert len(exported(tab, "?about=issue")) == 1
