"""Who hears of what, and when."""

from datetime import UTC, datetime, time, timedelta

import pytest
from django.utils import timezone

from agents.routines.models import Trigger
from agents.routines.tasks import tick
from companies.notices import channels, outbox
from companies.notices.models import Channel, Delivery
from companies.notices.news import READERS
from companies.notices.services import alert_raise, alerts_close
from companies.org.models import Member
from tests.notices.post import ask, channel, deliver, finish
from tests.support import cast
from tests.support.routines import RoutineUnderTest

ALL_AT_ONCE = dict.fromkeys(channels.STANDARD_TIMINGS, "at_once")


@pytest.fixture
def heard(acme, receiver):
    channel(acme, "webhook", receiver.url, timings=ALL_AT_ONCE)

    def notices():
        deliver()
        return [notice for call in receiver.calls for notice in call.json["notices"]]

    return notices


def member(office, role):
    api = cast.person(role, office, role, email=f"{role}@example.com")
    channels.enrol_members()
    return api


def readers(mailbox):
    deliver()
    return sorted(to.partition("@")[0] for each in mailbox.messages for to in each.recipients)


def later(monkeypatch, **span):
    moment = timezone.now() + timedelta(**span)
    monkeypatch.setattr(timezone, "now", lambda: moment)


def test_a_request_links_to_the_page_that_decides_it(acme, heard):
    request = ask(acme)

    (notice,) = heard()

    assert (notice["topic"], notice["title"]) == (
        "requests",
        "Ada asks for a decision: Buy a domain",
    )
    assert notice["url"].endswith(f"/admin/approvals/approval/{request['id']}/change/")


def test_a_request_for_money_gives_the_amount(acme, heard):
    request = {"type": "request_board_approval", "payload": {}, "amountCents": 1250}
    acme.as_agent(acme.hire()).post(f"{acme.path}/approvals", **request)

    assert [notice["text"] for notice in heard()] == ["Amount: $12.50"]


def test_a_line_posted_to_the_activity_is_no_news_and_holds_none_up(acme, heard):
    for action in READERS:
        line = {"actorId": "a", "action": action, "entityType": "thing", "entityId": "1"}
        acme.api.post(f"{acme.path}/activity", **line)
    ask(acme)

    assert [notice["title"] for notice in heard()] == ["Ada asks for a decision: Buy a domain"]


def test_a_question_is_news_unless_it_is_put_to_an_agent(acme, heard):
    agent = acme.hire()
    task = acme.task(agent)
    run = cast.in_run(acme, agent, task)
    question = {"kind": "request_confirmation", "payload": {"version": 1, "prompt": "Go?"}}

    run.post(f"/issues/{task['id']}/interactions", **question)
    run.post(f"/issues/{task['id']}/interactions", addresseeAgentId=acme.hire()["id"], **question)

    (notice,) = heard()
    assert (notice["topic"], notice["text"]) == ("questions", "Go?")
    assert task["id"] in notice["url"]


def test_a_budget_warning_gives_the_figures(acme, heard):
    agent = acme.hire(name="Ada", budgetMonthlyCents=1000)
    cost = {"provider": "any", "model": "any", "occurredAt": timezone.now().isoformat()}

    acme.api.post(f"{acme.path}/cost-events", agentId=agent["id"], costCents=850, **cost)

    (notice,) = heard()
    assert notice["title"] == "Nearly used up: the monthly budget of Ada"
    assert notice["text"] == "$8.50 of $10.00 is spent."


def test_trouble_is_told_once_and_not_at_all_if_it_is_already_over(acme, heard):
    for subject in ("lasting", "lasting", "brief"):
        alert_raise(
            company_id=acme.id, kind="stalled", subject=subject, message=f"It is {subject}."
        )
    alerts_close(acme.id, subject="brief")

    assert [(each["topic"], each["text"]) for each in heard()] == [("failures", "It is lasting.")]


def test_trouble_with_a_routine_links_to_the_routine(acme, heard):
    routine = RoutineUnderTest(acme)
    trigger = routine.schedule("* * * * *")
    acme.api.post(f"/agents/{routine.agent['id']}/terminate")
    Trigger.objects.update(next_run_at=timezone.now() - timedelta(minutes=1))

    tick(trigger["id"])

    (notice,) = heard()
    assert notice["url"].endswith(f"/admin/routines/routine/{routine.id}/change/")


def test_finished_work_is_news_and_other_changes_are_not(acme, heard, rival):
    task = finish(acme)
    acme.api.patch(f"/issues/{task['id']}", title="Renamed")
    ask(rival)

    assert [each["title"] for each in heard()] == [
        f"Bo finished {task['identifier']} Write the post"
    ]


def test_a_channel_hears_nothing_from_before_it_was_made_or_while_it_was_off(acme, receiver):
    ask(acme, "Before")
    made, owner = channel(acme, "webhook", receiver.url), cast.actor(acme.api)
    channels.channel_update(actor=owner, channel=made, enabled=False)
    ask(acme, "While off")
    channels.channel_update(actor=owner, channel=made, enabled=True)

    deliver()

    assert receiver.calls == []


def test_no_news_is_lost_or_repeated_across_batches(acme, heard, monkeypatch):
    monkeypatch.setattr(outbox, "BATCH", 2)
    for number in range(5):
        ask(acme, f"No. {number}")

    assert [each["title"][-1] for each in heard()] == list("01234")
    assert len(heard()) == 5


def test_people_hear_by_role_until_they_choose(acme, mailbox):
    people = {role: member(acme, role) for role in ("manager", "reviewer", "viewer")}
    ask(acme)
    assert readers(mailbox) == ["manager", "reviewer"]

    mailbox.messages.clear()
    for role, timing in [("viewer", "at_once"), ("manager", "never")]:
        own = Channel.objects.get(member__user=people[role].user)
        choice = {"timings": {"requests": timing}}
        channels.channel_update(actor=cast.actor(people[role]), channel=own, **choice)
    ask(acme)
    assert readers(mailbox) == ["reviewer", "viewer"]


def test_a_task_for_a_person_reaches_only_them_and_nobody_hears_of_their_own_act(acme, mailbox):
    manager, _owner = member(acme, "manager"), member(acme, "viewer")
    colleague = cast.person("colleague", acme, "manager", email="colleague@example.com")
    channels.enrol_members()

    acme.task(assigneeUserId=colleague.user.pk)
    manager.post(f"{acme.path}/issues", title="Note to self", assigneeUserId=manager.user.pk)

    assert readers(mailbox) == ["colleague"]


def test_someone_who_has_left_hears_no_more(acme, mailbox):
    manager = member(acme, "manager")
    ask(acme)
    outbox.collect()

    Member.objects.filter(user=manager.user).delete()

    assert readers(mailbox) == []


def test_the_digest_gathers_a_day_into_one_mail_and_an_empty_day_sends_none(
    acme, mailbox, monkeypatch
):
    member(acme, "manager")
    Channel.objects.update(digest_at=(timezone.now() + timedelta(hours=12)).time())
    tasks = [finish(acme, title) for title in ("First", "Second")]
    assert readers(mailbox) == []

    for _day in range(2):
        later(monkeypatch, days=1)
        deliver()

    (digest,) = mailbox.messages
    assert digest["Subject"] == "Acme: Daily digest: 2 notices"
    assert all(task["title"] in digest.get_content() for task in tasks)
    assert all(task["id"] in digest.get_content() for task in tasks)


@pytest.mark.parametrize(
    "now, due",
    [
        ("2027-03-27T02:00Z", "2027-03-28T01:30Z"),
        ("2027-10-31T00:00Z", "2027-10-31T00:30Z"),
        ("2027-10-31T01:10Z", "2027-11-01T01:30Z"),
    ],
)
def test_the_digest_comes_once_on_the_days_that_the_clocks_change(monkeypatch, now, due):
    monkeypatch.setattr(timezone, "now", lambda: datetime.fromisoformat(now).astimezone(UTC))
    berlin = Channel(digest_at=time(2, 30), timezone="Europe/Berlin")

    assert outbox.next_digest(berlin) == datetime.fromisoformat(due)


def test_a_burst_reaches_a_person_as_one_mail_with_requests_first(acme, mailbox, monkeypatch):
    monkeypatch.setattr(outbox, "MOST_LISTED", 3)
    channel(acme, "email", "team@example.com", timings=ALL_AT_ONCE)
    for number in range(6):
        finish(acme, f"Post {number}")
    ask(acme)

    deliver()

    (mail,) = mailbox.messages
    assert mail["Subject"] == "Acme: 7 notices"
    assert mail.get_content().startswith("Ada asks") and "And 4 more" in mail.get_content()
    assert Delivery.objects.get().status == "sent"
