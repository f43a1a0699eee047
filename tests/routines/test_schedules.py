import threading
from datetime import UTC, datetime, time, timedelta
from itertools import islice
from zoneinfo import ZoneInfo

import pytest
from django.db import connection
from django_q.models import OrmQ
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.routines import tasks
from agents.routines.models import Firing
from agents.routines.phrases import STEPS, Plan, Repeat
from agents.routines.slots import Schedule
from tests.support import cast
from tests.support.office import Office
from tests.support.routines import RoutineUnderTest

CATCH_UP = {"catchUpPolicy": "enqueue_missed_with_cap"}
ZONES = ["Europe/Berlin", "America/Havana", "America/Santiago", "Australia/Lord_Howe", "Asia/Tokyo"]


def hourly(office, **fields):
    routine = RoutineUnderTest(office, concurrencyPolicy="always_enqueue", **fields)
    return routine, routine.schedule("0 * * * *")["id"]


def slots(routine):
    return [each["scheduledFor"][5:16] for each in routine.history() if each["scheduledFor"]]


@pytest.mark.parametrize(
    "cron, zone, due",
    [
        ("0 0 * * *", "UTC", "2027-06-02T00:00"),
        ("0 0 * * *", "Asia/Kolkata", "2027-06-01T18:30"),
        ("0 0 29 2 *", "UTC", "2028-02-29T00:00"),
        ("0 9 L * *", "UTC", "2027-06-30T09:00"),
    ],
)
def test_the_next_time_is_read_on_the_zones_own_calendar(acme, clock, cron, zone, due):
    assert RoutineUnderTest(acme).schedule(cron, zone)["nextRunAt"].startswith(due)


@pytest.mark.parametrize(
    "fields, cause",
    [
        ({"cronExpression": "0 0 31 2 *"}, "does not exist"),
        ({"cronExpression": "0 0 */31 2 5#5"}, "no date matches"),
        ({"cronExpression": "0 24 * * *"}, "bad hour"),
        ({"cronExpression": "* * * * * *"}, "five parts"),
        ({"cronExpression": "0 0 * * *", "timezone": "../etc/passwd"}, "no time zone"),
    ],
)
def test_a_time_that_never_comes_is_refused(acme, fields, cause):
    routine = RoutineUnderTest(acme)

    assert cause in routine.add("schedule", 422, **fields)["error"]
    assert routine.read()["triggers"] == []


@pytest.mark.parametrize(
    "start, expected",
    [
        ("2027-03-27T23:00Z", ["03-28T01:00"]),  # 02:30 is left out that night
        ("2027-10-30T23:00Z", ["10-31T00:30"]),  # and comes twice in this one
    ],
)
def test_half_past_two_in_berlin_fires_once_when_the_clocks_change(acme, clock, start, expected):
    clock.set(start)
    routine = RoutineUnderTest(acme, concurrencyPolicy="always_enqueue")
    trigger = routine.schedule("30 2 * * *", "Europe/Berlin")

    for _ in range(5 * 6):
        clock.advance(minutes=10)
        tasks.tick(trigger["id"])

    assert slots(routine) == expected


def test_a_schedule_saved_in_the_repeated_hour_does_not_look_back(acme, clock):
    clock.set("2027-10-31T01:10Z")

    trigger = RoutineUnderTest(acme).schedule("30 2 * * *", "Europe/Berlin")

    assert trigger["nextRunAt"].startswith("2027-11-01T01:30")


@settings(max_examples=30)
@given(st.sampled_from(ZONES), st.sampled_from([0, 1, 2, 3, 12]), st.sampled_from([0, 15, 30]))
def test_a_daily_schedule_has_one_slot_on_every_day_of_a_year(zone, hour, minute):
    schedule, at = Schedule(f"{minute} {hour} * * *", zone), datetime(2027, 1, 1, tzinfo=UTC)
    days = [(at := schedule.next_after(at)).astimezone(ZoneInfo(zone)).date() for _ in range(366)]

    assert days == [days[0] + timedelta(days=n) for n in range(366)]


@settings(max_examples=30)
@given(st.sampled_from(["*/7 * * * *", "30 2 * * *", "0 9 * * 1"]), st.integers(0, 20_000))
def test_the_latest_slots_are_those_that_a_full_walk_would_end_on(cron, minutes):
    schedule = Schedule(cron, "Europe/Berlin")
    walk = list(
        islice(schedule.after(datetime(2027, 3, 25, tzinfo=UTC)), 3500 if "/" in cron else 20)
    )
    until = walk[0] + timedelta(minutes=minutes)

    assert schedule.latest(25, walk[0], until) == [each for each in walk if each <= until][-25:]


@given(
    st.builds(
        Plan,
        st.sampled_from([each for each in Repeat if each != Repeat.CRON]),
        st.sampled_from(STEPS),
        st.builds(time, st.integers(0, 23), st.integers(0, 59)),
        st.sets(st.integers(1, 7), min_size=1).map(sorted).map(tuple),
        st.sampled_from(["1", "15", "31", "L"]),
        st.integers(1, 12),
    )
)
def test_a_picked_schedule_reads_back_as_it_was_picked(plan):
    again = Plan.of(plan.cron())

    assert (again.repeat, again.cron(), str(again)) == (plan.repeat, plan.cron(), str(plan))


def test_a_slot_fires_once_however_often_and_early_its_task_comes(acme, clock):
    routine, trigger = hourly(acme)
    tasks.tick(trigger)
    assert slots(routine) == []

    clock.set("2027-06-01T13:01:40Z")
    tasks.tick(trigger)
    tasks.tick(trigger)

    assert slots(routine) == ["06-01T13:00"]
    assert cast.wakes(routine.agent) == ["issue_assigned"]


def test_a_clock_that_is_set_back_repeats_no_slot(acme, clock):
    routine, trigger = hourly(acme)
    clock.set("2027-06-01T13:00Z")
    tasks.tick(trigger)
    clock.set("2027-06-01T12:59Z")
    acme.api.patch(f"/routine-triggers/{trigger}", timezone="Europe/London")

    clock.set("2027-06-01T13:00Z")
    tasks.tick(trigger)

    assert slots(routine) == ["06-01T13:00"]


def miss_by_downtime(routine, trigger, clock, hours):
    clock.advance(hours=hours)


def miss_by_pause(routine, trigger, clock, hours):
    routine.change(status="paused")
    for _ in range(min(hours, 3)):
        clock.advance(hours=1)
        tasks.tick(trigger)
    clock.advance(hours=max(hours - 3, 0))
    assert slots(routine) == []
    routine.change(status="active")


def miss_by_stop_switch(routine, trigger, clock, hours):
    routine.api.patch(routine.office.path, status="paused")
    clock.advance(hours=hours)
    tasks.tick(trigger)
    routine.api.patch(routine.office.path, status="active")


@pytest.mark.parametrize("miss", [miss_by_downtime, miss_by_pause, miss_by_stop_switch])
@pytest.mark.parametrize(
    "policy, hours, fired", [({}, 5, 0), (CATCH_UP, 5, 5), (CATCH_UP, 24 * 400, 25)]
)
def test_missed_slots_follow_the_routines_policy(acme, clock, miss, policy, hours, fired):
    routine, trigger = hourly(acme, **policy)

    miss(routine, trigger, clock, hours)
    tasks.tick(trigger)
    tasks.tick(trigger)
    assert len(slots(routine)) == fired

    clock.advance(hours=1)
    tasks.tick(trigger)
    assert len(set(slots(routine))) == len(slots(routine)) == fired + 1


def test_a_slot_from_the_last_seconds_of_a_pause_is_not_taken_for_a_late_one(acme, clock):
    routine, trigger = hourly(acme)

    routine.change(status="paused")
    clock.set("2027-06-01T13:00:01Z")
    routine.change(status="active")
    tasks.tick(trigger)

    assert slots(routine) == []


def test_nothing_is_owed_for_the_time_in_the_archive_or_switched_off(acme, clock):
    routine, trigger = hourly(acme, **CATCH_UP)

    routine.change(status="archived")
    clock.advance(hours=5)
    routine.change(status="active")
    acme.api.patch(f"/routine-triggers/{trigger}", enabled=False)
    clock.advance(hours=5)
    acme.api.patch(f"/routine-triggers/{trigger}", enabled=True)
    tasks.tick(trigger)

    assert routine.history() == []


@pytest.mark.django_db(transaction=True)
def test_several_schedulers_coming_back_together_fire_each_slot_once(clock):
    routine, trigger = hourly(Office(cast.person("owner", is_operator=True)), **CATCH_UP)
    clock.advance(hours=5)
    start, failures = threading.Barrier(4), []

    def scheduler():
        start.wait()
        try:
            tasks.tick(trigger)
        except Exception as error:
            failures.append(error)
        connection.close()

    threads = [threading.Thread(target=scheduler) for _ in range(4)]
    for act in (threading.Thread.start, threading.Thread.join):
        list(map(act, threads))

    assert failures == []
    assert slots(routine) == [f"06-01T{hour}:00" for hour in range(13, 18)]


def test_the_sweep_queues_a_slot_for_its_exact_time_once_it_is_near(acme, clock):
    hourly(acme)
    due = OrmQ.objects.filter(lock=datetime(2027, 6, 1, 13, tzinfo=UTC))
    tasks.sweep()
    assert not due.exists()

    clock.set("2027-06-01T12:58Z")
    tasks.sweep()

    assert due.count() == 1


def test_a_slot_that_cannot_start_tells_a_person_once_and_the_schedule_goes_on(acme, clock):
    routine, trigger = hourly(acme)
    acme.api.post(f"/agents/{routine.agent['id']}/terminate")

    for _ in range(3):
        clock.advance(hours=1)
        tasks.tick(trigger)

    assert list(Firing.objects.values_list("status", flat=True)) == ["failed"] * 3
    assert "not employed" in routine.history()[0]["failureReason"]
    assert len(acme.actions("alert.raised")) == 1


def test_the_date_in_a_title_is_the_slots_own_in_its_zone(acme, clock):
    routine = RoutineUnderTest(acme, title="Report {{date}}")
    trigger = routine.schedule("0 0 * * *", "Asia/Tokyo")

    clock.set("2027-06-01T15:00Z")
    tasks.tick(trigger["id"])

    assert [task["title"] for task in routine.tasks()] == ["Report 2027-06-02"]
