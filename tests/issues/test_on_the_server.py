"""Issues with real runs and real concurrency."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from tests.support.api import until
from tests.support.issues import at, claim, gated, stage
from tests.support.office import FINISH, HOLD, Office, python, sh


def race(contenders, request):
    start = Barrier(len(contenders))

    def contend(each):
        start.wait()
        return request(each).status_code

    with ThreadPoolExecutor(len(contenders)) as pool:
        return list(pool.map(contend, contenders))


def reasons(office, agent):
    return [run["contextSnapshot"]["wakeReason"] for run in office.runs(agent)]


def test_of_twenty_live_contenders_exactly_one_checks_out(new_server):
    office = Office(new_server(PAPERCLIP_MAX_RUNS="20").start().api)
    agents = [office.hire(sh(HOLD)) for _ in range(20)]
    runs = [office.wake(agent) for agent in agents]
    contenders = [
        (agent, office.as_agent(agent, office.printed(run, "holding")))
        for agent, run in zip(agents, runs, strict=True)
    ]
    issue = office.task()
    path = at(issue, "/checkout")

    codes = race(contenders, lambda c: c[1].send("POST", path, json=claim(c[0], "todo")))

    assert sorted(codes) == [200] + [409] * 19
    assert office.issue(issue)["checkoutRunId"] == runs[codes.index(200)]["id"]
    office.close()


def test_simultaneous_edits_and_answers_have_one_winner(office):
    api, issue = office.api, office.task()
    payload = {"tasks": [{"clientKey": "a", "title": "Once"}]}
    asked = api.post(at(issue, "/interactions"), kind="suggest_tasks", payload=payload)
    accept, plan = at(issue, f"/interactions/{asked['id']}/accept"), at(issue, "/documents/plan")

    accepted = race(range(6), lambda _: api.send("POST", accept, json={}))
    saved = race(range(6), lambda _: api.send("PUT", plan, json={"format": "markdown", "body": ""}))

    assert (sorted(accepted), sorted(saved)) == ([200] + [409] * 5, [201] + [409] * 5)
    assert len(api.get(f"{office.path}/issues", parentId=issue["id"])) == 1


def test_work_goes_to_review_and_back_until_it_passes(office):
    author = office.hire(python(FINISH))
    reviewer = office.hire(
        python("""
        is_second = api.get(task)["executionState"]["lastDecisionOutcome"]
        api.patch(task, status="done" if is_second else "in_progress", comment="Looked.")
        """)
    )

    issue = office.task(author, **gated(stage(reviewer)))

    until(lambda: office.issue(issue)["status"] == "done")
    assert reasons(office, author) == ["issue_assigned", "execution_changes_requested"]
    assert reasons(office, reviewer) == ["execution_review_requested"] * 2


def test_a_review_handed_back_while_the_authors_run_lives_still_wakes_it(office):
    stub = f"{FINISH}\nif reason == 'issue_assigned': print('holding'); time.sleep(120)"
    author, reviewer = office.hire(python(stub)), office.hire()
    issue = office.task(author, **gated(stage(reviewer)))
    first = office.printed(office.nth_run(author), "holding")

    office.api.patch(at(issue), status="in_progress", comment="Not yet")
    office.api.post(f"/heartbeat-runs/{first['id']}/cancel")

    second = office.nth_run(author, 2)
    assert second["contextSnapshot"]["wakeReason"] == "execution_changes_requested"


def test_an_agent_is_woken_at_the_time_it_asked_for(office):
    agent = office.hire(
        python(f"""
        from datetime import UTC, datetime, timedelta
        if reason == "issue_assigned":
            api.patch(task, wakeAt=(datetime.now(UTC) + timedelta(seconds=2)).isoformat())
        else:
            print(api.get(task)["wakeAt"])
            {FINISH}
        """)
    )

    issue = office.task(agent)

    until(lambda: office.issue(issue)["status"] == "done")
    assert reasons(office, agent) == ["issue_assigned", "issue_monitor_due"]
    second = office.ended(office.nth_run(agent, 2))
    assert second["startedAt"] >= office.log(second).strip() > issue["createdAt"]


def test_an_interrupting_comment_stops_the_run_and_starts_the_next(office):
    agent = office.hire(sh(HOLD))
    issue = office.task(agent)
    first = office.printed(office.nth_run(agent), "holding")

    comment = office.comment(issue, "Stop, do this instead", interrupt=True)

    assert office.ended(first)["errorCode"] == "interrupted"
    assert office.nth_run(agent, 2)["contextSnapshot"]["wakeCommentId"] == comment["id"]


def test_a_large_attachment_comes_back_whole(office):
    content = bytes(range(256)) * 20_000
    path = office.path + at(office.task(), "/attachments")

    row = office.api.call("POST", path, 201, files={"file": ("big.bin", content)})

    assert office.api.send("GET", f"/attachments/{row['id']}/content").content == content
