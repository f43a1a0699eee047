import re
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from agents.budgets.selectors import month_of
from agents.staff.models import Agent
from companies.base.admin.display import admin_url
from companies.org.models import Member
from runs.models import Run
from tests.admin.support import Page, press, profile
from tests.support.money import spend, waiting
from tests.support.office import sh

HIRE, LIST, CHART = "/admin/staff/agent/add/", "/admin/staff/agent/", "/admin/staff/agent/chart/"


def hired(office, *arguments, **fields):
    return Agent.objects.get(pk=office.hire(*arguments, **fields)["id"])


@pytest.mark.parametrize(
    ("rhythm", "timer_sec", "wakes_on"),
    [
        ("work", 0, {"assignment", "automation", "on_demand"}),
        ("timer", 900, {"assignment", "automation", "on_demand", "timer"}),
        ("cautious", 0, {"on_demand"}),
    ],
)
def test_a_manager_hires_with_the_proposed_budget(acme, tab_of, rhythm, timer_sec, wakes_on):
    runs_on, boss = profile(acme.api), hired(acme)
    form = Page(tab_of("manager"), f"{HIRE}?reports_to={boss.pk}")

    assert form.save(name="Ada", rhythm=rhythm, minutes="15") == {}

    ada = Agent.objects.get(name="Ada")
    assert (ada.profile, ada.reports_to, month_of(ada).budget) == (runs_on, boss, 50_000_000)
    assert (ada.policy.timer_sec, ada.policy.wakes_on) == (timer_sec, wakes_on)
    assert "Ada is hired." in Page(form.tab, form.reply.url).text


@pytest.mark.parametrize(
    ("typed", "told"), [("$0", "leave the box empty"), ("1.200", "Do you mean")]
)
def test_a_budget_that_could_mislead_hires_nobody_and_keeps_what_was_typed(acme, tab, typed, told):
    profile(acme.api)
    form = Page(tab, HIRE)

    assert told in form.save(name="Ada", instructions="Be brief.", budget=typed)["budget"][0]

    assert b"Be brief." in form.reply.content and not Agent.objects.exists()


def test_a_hire_above_a_managers_limit_says_that_it_waits(acme, tab_of):
    profile(acme.api)
    form = Page(tab_of("manager"), HIRE)
    Member.objects.filter(role="manager").update(approval_limit_micros=10_000_000)

    form.save(name="Ada")

    text = Page(form.tab, form.reply.url).text
    assert "You asked to hire Ada." in text and "starts once the hire is approved" in text
    assert len(waiting(acme)) == 1
    assert "manager proposed to hire Ada" in Page(form.tab, "/admin/activity/activity/").text


def test_saving_changes_only_what_was_edited(acme, tab):
    odd = {"enabled": True, "intervalSec": 90, "wakeOnAutomation": False, "maxDailyRuns": 7}
    agent = hired(acme, sh("true", env={"KEY": "hush"}), odd, instructions="One\n\nTwo\n")
    form = Page(tab, admin_url(agent, "edit"))
    acme.api.patch(f"/agents/{agent.pk}", name="Renamed meanwhile")

    assert form.save(title="Editor") == {}

    now = Agent.objects.get()
    assert (now.name, now.title, now.instructions) == (
        "Renamed meanwhile",
        "Editor",
        agent.instructions,
    )
    assert (now.runtime_config, now.adapter_config) == (agent.runtime_config, agent.adapter_config)


def test_a_stale_tab_overwrites_nothing_and_keeps_what_was_typed(acme, tab):
    agent = hired(acme, instructions="First.")
    form = Page(tab, admin_url(agent, "edit"))
    acme.api.patch(f"/agents/{agent.pk}", instructions="Theirs.")

    assert "Someone changed this" in form.save(instructions="Mine.")["instructions"][0]

    assert Agent.objects.get().instructions == "Theirs." and b"Mine." in form.reply.content


def test_a_manager_gives_skills_and_cannot_touch_daily_limits(acme, tab, tab_of):
    acme.api.post(f"{acme.path}/skills", name="House style", markdown="Be brief.")
    agent = hired(acme)
    assert Page(tab, admin_url(agent, "edit")).save(daily_spend="$12.50") == {}

    form = Page(tab_of("manager"), admin_url(agent, "edit"))
    assert form.save(desired_skills="house-style", daily_spend="$9,000", at_once="2") == {}

    now = Agent.objects.get()
    assert (now.desired_skills, now.policy.max_concurrent_runs) == (["house-style"], 2)
    assert now.policy.max_daily_cost_cents == 1250


@pytest.mark.parametrize("role", ["reviewer", "viewer"])
def test_a_reader_sees_every_tab_and_can_press_nothing(acme, tab_of, role):
    agent, reader = hired(acme), tab_of(role)
    acme.api.patch(f"/agents/{agent.pk}", title="Editor")
    acme.api.put(f"/agents/{agent.pk}/memory/tone", value="Warm")

    for name in ("", "instructions", "memory", "history", "advanced"):
        page = Page(reader, f"{admin_url(agent)}?tab={name}")
        assert 'action="/admin/staff/' not in page.html
        assert admin_url(agent, "edit") not in page.links
    closed = (HIRE, admin_url(agent, "edit"), admin_url(agent, "runtime"))
    assert {reader.get(url).status_code for url in closed} == {403}
    assert "error" in press(reader, admin_url(agent, "pause"))


def test_the_record_is_of_the_last_hundred_runs_that_ended_by_themselves(acme, tab):
    agent, now = hired(acme, budgetMonthlyCents=5000), timezone.now()
    statuses = ["cancelled"] * 5 + ["succeeded"] * 90 + ["timed_out"] * 10 + ["failed"] * 50
    Run.objects.bulk_create(
        Run(
            company_id=acme.id,
            agent=agent,
            status=status,
            invocation_source="on_demand",
            created_at=now - timedelta(hours=age),
            started_at=now,
            finished_at=now + timedelta(seconds=120 if status == "timed_out" else 20),
        )
        for age, status in enumerate(statuses)
    )
    spend(acme, {"id": agent.pk}, 1234)

    text = Page(tab, admin_url(agent)).text

    assert "90%over its last 100 runs" in text and "Average run30 s" in text
    assert "$12.34 of $50.00" in text


def test_history_names_each_change_in_words_and_can_undo_the_very_first(acme, tab):
    boss = hired(acme, name="Boss")
    agent = hired(acme, sh("true", env={"KEY": "hush-one"}), instructions="Keep\nOld line")
    acme.api.patch(
        f"/agents/{agent.pk}",
        instructions="Keep\nNew line",
        reportsTo=boss.pk,
        runtimeConfig={"heartbeat": {"enabled": True, "intervalSec": 7200}},
        adapterConfig={"env": {"KEY": "hush-two"}},
    )
    page = Page(tab, f"{admin_url(agent)}?tab=history")

    assert re.findall("<del>(.*?)</del>", page.html) == ["Old line", "Nobody", "When given work"]
    assert re.findall("<ins>(.*?)</ins>", page.html) == [
        "New line",
        "Boss",
        "On a timer, 2\xa0hours apart",
    ]
    assert "Runtime settings" in page.text and "hush-" not in page.html

    press(tab, admin_url(agent, "roll_back"), revision=agent.revisions.get().pk)

    now = Agent.objects.get(pk=agent.pk)
    assert (now.instructions, now.reports_to, now.next_timer_at) == (agent.instructions, None, None)
    assert now.adapter_config == agent.adapter_config


def test_a_note_is_never_overwritten_unseen(acme, tab):
    agent = hired(acme)
    remember = admin_url(agent, "remember")
    press(tab, remember, key="Tone", value="Warm")
    seen = re.search('name="seen" value="(.*?)"', Page(tab, f"{admin_url(agent)}?tab=memory").html)[
        1
    ]

    assert "already" in press(tab, remember, key="Tone", value="Cold")["error"]
    assert "error" not in press(tab, remember, key="Tone", value="Plain", seen=seen)
    assert "changed after" in press(tab, remember, key="Tone", value="Stale", seen=seen)["error"]
    assert agent.memories.get().value == "Plain"


def test_a_key_is_shown_once_and_works_until_it_is_revoked(acme, tab):
    agent = hired(acme)

    token = tab.post(admin_url(agent, "add_key"), {"name": "Laptop"}).context["token"]

    assert acme.api.using(token).get("/agents/me")["name"] == agent.name
    assert token not in Page(tab, f"{admin_url(agent)}?tab=advanced").html
    press(tab, admin_url(agent, "revoke_key"), key=agent.keys.get().pk)
    assert acme.api.using(token).send("GET", "/agents/me").status_code == 401


def test_a_terminated_agent_leaves_the_list_and_the_chart_but_can_be_found(acme, tab):
    hired(acme)
    press(tab, admin_url(hired(acme, name="Gone"), "terminate"))

    assert "Gone" not in Page(tab, LIST).text + Page(tab, CHART).text
    assert "Gone" in Page(tab, f"{LIST}?status=terminated").text


def test_the_chart_nests_everyone_under_their_manager_at_a_fixed_cost(acme, tab):
    def queries():
        with CaptureQueriesContext(connection) as made:
            return Page(tab, CHART).html, len(made)

    staff = [hired(acme)]
    queries()
    few = queries()[1]
    for number in range(1, 170):
        manager = staff[(number - 1) // 3]
        staff.append(Agent(company_id=acme.id, name=number, url_key=number, reports_to=manager))
    Agent.objects.bulk_create(staff[1:])

    html, many = queries()

    above, managers = [str(staff[0].pk)], {}
    for person, team in re.findall(
        r'id="person-(.*?)"|id="team-(.*?)"|</details>', html.partition('id="org"')[2]
    ):
        if person:
            managers[person] = above[-1]
        elif team:
            above.append(team)
        else:
            above.pop()
    assert managers == {str(each.pk): str(each.reports_to_id) for each in staff[1:]}
    assert many == few
