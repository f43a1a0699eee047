"""Each way to found a company."""

import pytest

from agents.packages.starters import STARTERS
from agents.staff.models import Agent, RuntimeProfile
from companies.org.models import Company
from companies.planning.models import Goal
from paperclip_site.admin import setup
from tests.admin.support import Page, profile, signed_in
from tests.support import cast

SETUP = "/admin/setup/"
ANSWERS = {"name": "Fernhill", "goal": "Open a shop", "runs_on": "scripted", "budget": "$20"}


def test_with_no_company_an_owner_is_led_to_set_up_and_others_are_not(tab):
    stranger = signed_in(cast.person("stranger"))

    assert tab.get("/admin/").url == SETUP
    assert "Ask an owner to invite you" in Page(stranger, "/admin/").text
    assert stranger.post(SETUP, ANSWERS | {"start": "hire"}).status_code == 403


@pytest.mark.parametrize("start", ["hire", *STARTERS])
def test_the_new_company_has_its_goal_and_agents_with_budgets(start, owner, tab):
    landing = tab.post(SETUP, ANSWERS | {"start": start}, follow=True)

    company = Company.objects.get(name="Fernhill")
    agents = owner.get(f"/companies/{company.pk}/agents")
    assert landing.context["current_company"] == company
    assert Goal.objects.filter(title="Open a shop").exists()
    assert {(each["adapterType"], each["budgetMonthlyCents"]) for each in agents} == {
        ("scripted", 2000)
    }


def test_the_demo_is_made_once_and_says_that_it_is_scripted(tab):
    for _ in range(2):
        tab.post(SETUP, {"start": "demo"})

    assert Company.objects.count() == 1
    assert "follow a script" in Page(tab, "/admin/").text


def test_an_import_needs_no_company_and_keeps_the_password(owner, tab):
    landing = tab.post(SETUP, {"start": "import", "password": "rye and caraway"}, follow=True)

    owner.user.refresh_from_db()
    assert landing.status_code == 200 and landing.redirect_chain[0][0].startswith(
        "/admin/packages/"
    )
    assert owner.user.check_password("rye and caraway")


def test_a_budget_of_nothing_is_not_taken_for_no_limit(tab):
    reply = tab.post(SETUP, ANSWERS | {"start": "hire", "budget": "0"})

    assert list(reply.context["form"].errors) == ["budget"]


def test_a_key_that_is_refused_makes_nothing_and_is_not_shown_again(tab):
    reply = tab.post(SETUP, ANSWERS | {"start": "hire", "api_key": "of-no-known-provider"})

    assert list(reply.context["form"].errors) == ["api_key"]
    assert b"of-no-known-provider" not in reply.content and b"Fernhill" in reply.content
    assert not Company.objects.exists() and not RuntimeProfile.objects.exists()


def test_a_key_that_works_is_what_the_first_agent_runs_on(owner, tab, monkeypatch):
    monkeypatch.setattr(setup, "model_connect", lambda actor, api_key: profile(owner, "Connected"))

    tab.post(SETUP, ANSWERS | {"start": "hire", "api_key": "a-key"})

    assert Agent.objects.get().profile.name == "Connected"
