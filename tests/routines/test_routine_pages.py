import pytest

from agents.routines.models import Routine, Trigger
from tests.support import cast
from tests.support.money import Desk
from tests.support.routines import RoutineUnderTest

POLICIES = {
    "action": "create_task",
    "priority": "medium",
    "concurrency_policy": "coalesce_if_active",
    "catch_up_policy": "skip_missed",
}
WEEKLY = {"repeat": "weekly", "weekdays": ["1", "7"], "at": "07:30", "timezone": "Europe/Berlin"}


@pytest.fixture
def desk(acme):
    return Desk(cast.person("manager", acme, "manager"))


def add_trigger(desk, routine, kind, data):
    return desk.post(f"/admin/routines/trigger/add/?routine={routine.id}&kind={kind}", data)


def test_a_routine_and_its_schedule_are_saved_together_or_not_at_all(acme, desk):
    form = POLICIES | WEEKLY | {"title": "Sales in {{region}}", "assignee_agent": acme.hire()["id"]}

    refused = desk.post("/admin/routines/routine/add/", form)
    assert "“region” needs a standard value" in refused.content.decode()
    assert not Routine.objects.exists()

    desk.post("/admin/routines/routine/add/", form | {"standard_values": "region = Asia\r\n"})
    assert Trigger.objects.get().cron_expression == "30 7 * * 1,0"
    assert "Every Monday and Sunday at 07:30" in desk.read("routines/routine/")


def test_editing_one_standard_value_keeps_the_others_as_they_are(acme, desk):
    steps = {"name": "steps", "type": "textarea", "defaultValue": "one\ntwo"}
    routine = RoutineUnderTest(acme, variables=[steps, {"name": "n", "type": "number"}])
    assert "steps = one two" in desk.read(f"routines/routine/{routine.id}/edit/")

    form = POLICIES | {"title": "Sweep", "assignee_agent": routine.agent["id"]}
    form["standard_values"] = "steps = one two\nn = 3"
    desk.post(f"/admin/routines/routine/{routine.id}/edit/", form)

    assert [each["defaultValue"] for each in routine.read()["variables"]] == ["one\ntwo", 3]


def test_run_now_takes_the_blanks_and_says_what_it_made(acme, desk):
    routine = RoutineUnderTest(acme, title="Sweep {{room}}")
    run = f"routines/routine/{routine.id}/run/"

    assert desk.press(run, {}) == {"error": "“room” needs a value."}
    assert "Sweep <b> was made" in desk.press(run, {"blank-room": "<b>"})["message"]
    assert "Sweep &lt;b&gt;" in desk.read(f"routines/routine/{routine.id}/change/")


def test_a_schedule_is_edited_in_the_words_that_it_was_picked_in(acme, desk):
    routine = RoutineUnderTest(acme)
    path = f"routines/trigger/{routine.schedule('0 9 L * *', 'Asia/Tokyo')['id']}/change/"
    form = desk.read(path)
    assert all(f'value="{each}" selected' in form for each in ("monthly", "L", "Asia/Tokyo"))

    desk.post(f"/admin/{path}", WEEKLY)

    assert Trigger.objects.values_list("cron_expression", "timezone").get() == (
        "30 7 * * 1,0",
        "Europe/Berlin",
    )


def test_a_webhooks_secret_is_on_one_page_only(acme, desk):
    routine = RoutineUnderTest(acme)

    shown = add_trigger(desk, routine, "webhook", {"signing_mode": "github_hmac"})
    first = Trigger.objects.get()
    assert first.secret in shown.content.decode() and "no-store" in shown["Cache-Control"]
    for path in (f"routine/{routine.id}", f"trigger/{first.pk}"):
        assert first.secret not in desk.read(f"routines/{path}/change/")

    replaced = desk.post(f"/admin/routines/trigger/{first.pk}/rotate/").content.decode()
    assert Trigger.objects.get().secret in replaced and first.secret not in replaced


def test_the_folder_form_is_the_operators(acme, desk, tmp_path):
    routine = RoutineUnderTest(acme)
    form = {"folder": tmp_path, "patterns": ".pdf; in/*", "depth": 2, "agent_writes": "results"}

    assert "Only the operator" in add_trigger(desk, routine, "file", form).content.decode()
    add_trigger(Desk(acme.api), routine, "file", form)

    assert Trigger.objects.get().patterns == ["*.pdf", "in/*"]
    assert str(tmp_path) in desk.read(f"routines/routine/{routine.id}/change/")


def test_taking_over_an_agents_routine_makes_it_a_persons(acme, desk):
    agent = acme.hire()
    routine = RoutineUnderTest(acme, agent, cast.in_run(acme, agent))
    assert f"{agent['name']} made this routine" in desk.read(
        f"routines/routine/{routine.id}/change/"
    )

    desk.press(f"routines/routine/{routine.id}/adopt/", {})

    assert routine.read()["createdByAgentId"] is None
    routine.change(403, title="Mine again")


def test_viewers_only_read_and_outsiders_find_nothing(acme, rival):
    routine = RoutineUnderTest(acme)
    made = routine.add("webhook")["trigger"]
    viewer, outsider = Desk(cast.person("viewer", acme, "viewer")), Desk(rival.api)

    page = viewer.read(f"routines/routine/{routine.id}/change/")
    assert "Run now" not in page and made["publicId"] not in page
    assert "role" in viewer.press(f"routines/routine/{routine.id}/run/", {})["error"]
    assert viewer.post(f"/admin/routines/trigger/{made['id']}/rotate/").status_code == 403
    assert outsider.get(f"/admin/routines/routine/{routine.id}/change/").status_code == 404
    assert add_trigger(outsider, routine, "schedule", WEEKLY).status_code == 404
