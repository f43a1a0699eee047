import time
from datetime import datetime, timedelta

import pytest

from agents.wakes.models import Wake
from companies.notices.models import Alert
from runs.adapters.base import Cause, Failure
from runs.engine.ending import Ending, run_end
from runs.models import Run
from tests.support.api import until
from tests.support.cast import in_run
from tests.support.claude_stub import claude_stub
from tests.support.office import sh


def test_a_plain_non_zero_exit_is_final_and_reaches_a_person(office, settle):
    agent = office.hire(sh("echo it broke >&2; exit 3"))

    run = office.ended(office.wake(agent))

    assert (run["exitCode"], run["error"]) == (3, "The program exited with code 3. it broke")
    assert len(settle(office)) == 1
    assert (office.agent(agent)["status"], len(office.actions("alert.raised"))) == ("error", 1)


def test_a_transient_failure_is_retried_as_a_new_run(office, tmp_path):
    marker = tmp_path / "tried"
    source = f"""
        if Path("{marker}").exists(): result()
        else: Path("{marker}").touch(); result("Overloaded", 529); sys.exit(1)
    """
    agent = office.hire(**claude_stub(tmp_path, source))

    failed = office.ended(office.wake(agent))
    retry = office.ended(office.nth_run(agent, 2))

    assert (failed["errorCode"], retry["status"]) == ("transient", "succeeded")
    assert retry["retryOfRunId"] == failed["id"]
    assert office.actions("alert.raised") == []


@pytest.mark.parametrize(
    ("cause", "waits"),
    [
        (Cause.TRANSIENT, [5, 20, 80, 320]),
        (Cause.LOST, [0]),
        (Cause.LOGIN, []),
        (Cause.MISSING_COMMAND, []),
        (Cause.NOT_FOUND, []),
    ],
)
def test_each_cause_is_retried_on_its_own_schedule_and_then_goes_to_a_person(acme, cause, waits):
    agent = acme.hire()
    issue = acme.task(agent)
    seen = []
    while not Alert.objects.exists():
        run = Run.objects.get(pk=in_run(acme, agent, issue).run_id)
        run.change(earlier_causes=[cause] * len(seen))
        run_end(run, Ending(Failure(cause, "It failed.")))
        run.refresh_from_db()
        retries = Wake.objects.filter(state="pending")
        seen += [max(round((w.due_at - run.finished_at).total_seconds()), 0) for w in retries]

    assert seen == waits
    assert Alert.objects.get().message == "It failed."


@pytest.mark.parametrize(
    ("source", "status", "code"),
    [
        ('result("Something broke", is_error=True)', "failed", "exit_code"),
        ("pass", "failed", "no_result"),
        ('result("I handled the 429 rate limit and the 401 in your code.")', "succeeded", None),
    ],
)
def test_the_outcome_comes_from_the_result_and_not_the_exit_code(
    office, tmp_path, source, status, code
):
    run = office.ended(office.wake(office.hire(**claude_stub(tmp_path, source))))

    assert (run["exitCode"], run["status"], run["errorCode"]) == (0, status, code)


@pytest.mark.parametrize(
    ("on_resume", "failures"),
    [
        ('result("Prompt is too long", 400); sys.exit(1)', 1),
        ('result("No conversation found with session ID", is_error=True)', 1),
        ('result("Flux capacitor error", is_error=True); sys.exit(1)', 2),
    ],
)
def test_a_session_that_cannot_be_resumed_gives_way_to_a_fresh_one(
    office, tmp_path, settle, on_resume, failures
):
    source = f'if resumed: {on_resume}\nelse: print(prompt); result("I got to step 3.")'
    agent = office.hire(**claude_stub(tmp_path, source))
    first = office.ended(office.wake(agent))

    office.wake(agent)

    _, *failed, fresh = settle(office)
    assert [run["sessionIdBefore"] for run in failed] == [first["sessionIdAfter"]] * failures
    assert (fresh["status"], fresh["sessionIdBefore"]) == ("succeeded", None)
    assert "Your last one ended with:\nI got to step 3." in office.log(fresh)


def test_a_growing_session_is_left_for_a_fresh_one_with_a_hand_over_note(office, tmp_path):
    source = f"""
        turns = Path("{tmp_path}", session)
        turns.write_text(turns.read_text() + "x" if resumed else "x")
        call(context=60_000 * len(turns.read_text())); print(prompt); result("Progress so far.")
    """
    agent = office.hire(**claude_stub(tmp_path, source))

    runs = [office.ended(office.wake(agent)) for _ in range(5)]

    cached = [run["usageJson"]["cachedInputTokens"] for run in runs]
    assert cached == [60_000, 120_000, 180_000, 60_000, 120_000]
    assert "Hand-over" in office.log(runs[3]) and "Hand-over" not in office.log(runs[2])


def limited(tmp_path, until_epoch):
    return f"""
        if model == "cheaper" or Path("{tmp_path}/lifted").exists() or time.time() >= {until_epoch}:
            result()
        else:
            result("Claude AI usage limit reached|{until_epoch}", 429); sys.exit(1)
    """


def test_a_providers_limit_parks_the_whole_account_until_it_lifts(office, tmp_path, settle):
    lifts = int(time.time()) + 8
    agents = [office.hire(**claude_stub(tmp_path, limited(tmp_path, lifts))) for _ in range(3)]
    assert office.ended(office.wake(agents[0]))["errorCode"] == "rate_limit"

    for agent in agents[1:]:
        office.wake(agent, source="automation")

    until(lambda: [run["status"] for run in office.runs()].count("succeeded") == 3)
    _, *later = settle(office)
    assert all(datetime.fromisoformat(run["startedAt"]).timestamp() >= lifts for run in later)


def test_a_person_can_force_a_retry_and_its_success_frees_the_others(office, tmp_path):
    lifts = int(time.time() + timedelta(hours=1).total_seconds())
    first, second = (office.hire(**claude_stub(tmp_path, limited(tmp_path, lifts))) for _ in "12")
    office.ended(office.wake(first))
    parked = office.wake(second, source="automation")
    assert "limit is reached" in until(lambda: office.run(parked)["waitingReason"])

    (tmp_path / "lifted").touch()
    forced = office.wake(first)

    assert office.ended(forced)["status"] == office.ended(parked)["status"] == "succeeded"


def test_an_agent_with_a_fallback_model_carries_on_with_that(office, tmp_path):
    source = limited(tmp_path, int(time.time()) + 3600)
    agent = office.hire(**claude_stub(tmp_path, source, model="best", fallbackModel="cheaper"))

    assert office.ended(office.wake(agent))["errorCode"] == "rate_limit"
    assert office.ended(office.nth_run(agent, 2))["status"] == "succeeded"
