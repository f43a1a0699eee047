import csv
import io
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import openpyxl
import pytest
from django.db import transaction
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.budgets.amounts import to_cents
from agents.budgets.export import write_csv, write_xlsx
from agents.budgets.models import CostEvent, Tally
from agents.budgets.periods import Days
from agents.budgets.selectors import daily_spend, usage_totals
from agents.budgets.selectors.reports import breakdown, total_of
from agents.budgets.services.ledger import costs_post
from agents.budgets.services.prices import price_set
from companies.notices.models import Alert
from companies.org.models import Company
from tests.support import cast
from tests.support.money import Desk, ask, limit, meter, spend, summary

SONNET = "claude-sonnet-4-5"


def ledger():
    return list(CostEvent.objects.order_by("created_at").values_list("basis", "micros"))


def open_alerts():
    return list(Alert.objects.filter(closed_at=None).values_list("kind", "subject"))


def test_a_call_is_booked_once_to_all_that_its_task_belongs_to(acme):
    goal = acme.api.post(f"{acme.path}/goals", title="Grow")
    project = acme.api.post(f"{acme.path}/projects", name="Shop")
    agent = acme.hire()
    issue = acme.task(agent, projectId=project["id"], goalId=goal["id"], billingCode="B-7")
    run = cast.in_run(acme, agent, issue)

    for total in (100, 100, 250):
        meter(run, input_tokens=total, micros=total)

    assert ledger() == [("reported", 100), ("reported", 150)]
    cost = CostEvent.objects.first()
    charged = [cost.agent_id, cost.issue_id, cost.project_id, cost.goal_id, cost.billing_code]
    assert list(map(str, charged)) == [agent["id"], issue["id"], project["id"], goal["id"], "B-7"]


def test_a_runtimes_own_cost_corrects_the_estimate_with_a_new_row(acme):
    run = cast.in_run(acme, acme.hire())
    meter(run, SONNET, input_tokens=100_000)
    assert usage_totals(run_id=run.run_id)["estimated"]

    meter(run, SONNET, input_tokens=100_000, micros=280_000)

    assert ledger() == [("estimated", 300_000), ("reported", -20_000)]
    assert (summary(acme)["spendCents"], summary(acme)["estimatedCents"]) == (28, 0)


def test_subscription_use_counts_at_list_price_unless_the_limit_says_otherwise(acme):
    counted, exempt = acme.hire(), acme.hire()
    limit(acme, "agent", counted, 20)
    limit(acme, "agent", exempt, 20, countsSubscriptions=False)

    for agent in (counted, exempt):
        usage = {"input_tokens": 100_000, "micros": 0, "billing_type": "subscription_included"}
        meter(cast.in_run(acme, agent), SONNET, **usage)

    assert [acme.agent(agent)["status"] for agent in (counted, exempt)] == ["paused", "idle"]
    assert summary(acme)["subscriptionCents"] == 60


def test_an_unknown_model_is_unpriced_until_the_operator_prices_it(acme, owner):
    agent = acme.hire(budgetMonthlyCents=1000)
    run = cast.in_run(acme, agent)
    meter(run, "home-made", input_tokens=4_000_000)
    spend(acme, agent, 0, model="home-made", outputTokens=1_000_000)
    assert usage_totals(run_id=run.run_id)["costUsd"] is None
    assert open_alerts() == [("unpriced", "home-made")]
    assert acme.agent(agent)["status"] == "paused"

    for _ in range(2):
        price_set(
            actor=cast.actor(owner), model="home-made", input_tokens=10**5, output_tokens=10**6
        )

    assert sorted(micros for _basis, micros in ledger()[2:]) == [400_000, 1_000_000]
    assert (summary(acme)["spendCents"], summary(acme)["unpricedTokens"]) == (140, 0)
    assert (open_alerts(), acme.agent(agent)["status"]) == ([], "idle")


def test_absurd_figures_from_a_runtime_overflow_nothing(acme):
    meter(cast.in_run(acme, acme.hire()), input_tokens=10**30, micros=10**30)

    assert summary(acme)["spendCents"] == 10**10


def test_an_agent_reports_only_its_own_positive_costs_in_its_own_company(acme, rival):
    agent, other = acme.hire(), acme.hire()
    api, path = acme.as_agent(agent), f"{acme.path}/cost-events"
    body = {"agentId": agent["id"], "provider": "p", "model": "m", "costCents": 5}
    body["occurredAt"] = "2027-01-02T00:00:00Z"

    api.post(path, 403, **body | {"agentId": other["id"]})
    api.post(path, 400, **body | {"costCents": -5})
    api.post(path, 404, **body | {"issueId": rival.task()["id"]})
    api.post(path, 422, **body | {"heartbeatRunId": cast.in_run(acme, other).run_id})
    api.post(path, 422, **body | {"occurredAt": "1999-01-01T00:00:00Z"})

    assert ledger() == []


def test_a_range_takes_in_both_its_ends(acme):
    agent = acme.hire()
    for cents, moment in [(1, "03-01T00:00:00"), (2, "03-31T12:00:00"), (4, "04-01T00:00:00")]:
        spend(acme, agent, cents, occurredAt=f"2026-{moment}Z")

    def between(start, end):
        return summary(acme, **{"from": start, "to": end})["spendCents"]

    assert between("2026-03-01", "2026-03-31") == 3
    assert between("2026-03-01T00:00:01Z", "2026-04-01T00:00:00Z") == 6
    assert between("2026-05-01", "2026-03-01") == 0
    assert acme.agent(agent)["spentMonthlyCents"] == 0


def test_spend_outlives_attempts_to_delete_what_it_is_charged_to(acme, rival):
    project = acme.api.post(f"{acme.path}/projects", name="Shop")
    agent, issue = acme.hire(budgetMonthlyCents=5), acme.task(projectId=project["id"])
    spend(acme, agent, 7, issueId=issue["id"])
    meter(cast.in_run(acme, acme.hire()), micros=1)
    ask(acme, acme.api, 5, issueIds=[issue["id"]])
    spend(rival, rival.hire(), 9)

    for path in (f"/agents/{agent['id']}", f"/issues/{issue['id']}", f"/projects/{project['id']}"):
        assert "spend" in (error := acme.api.delete(path, 409)["error"]) or "costs" in error
    assert summary(acme)["spendCents"] == 7
    acme.api.delete(acme.path)

    assert summary(rival)["spendCents"] == 9
    assert {str(each) for each in Tally.objects.values_list("company", flat=True)} == {rival.id}


def exported(company_id, days):
    as_csv, as_xlsx = io.BytesIO(), io.BytesIO()
    write_csv(as_csv, company_id, days)
    write_xlsx(as_xlsx, company_id, days)
    rows = list(csv.reader(io.StringIO(as_csv.getvalue().decode("utf-8-sig"), newline="")))
    return rows[1:], list(openpyxl.load_workbook(as_xlsx).active.iter_rows(min_row=2))


@pytest.mark.parametrize(
    "text", ["=1+1", "+1", "-1", "@SUM(A1)", "{=1}", "<r>&</r>", "\t=1", '茶,"x"\n=1']
)
def test_text_stays_text_in_both_exports(acme, text):
    cost = CostEvent(company_id=Company.objects.get().pk, micros=-5, basis="reported", note=text)
    costs_post(cost.company_id, [cost])

    (row,), (cells,) = exported(acme.id, Days())

    assert row[1] == "-0.000005"
    assert row[17] == (text if text[0] in "{<茶" else f"'{text}")
    assert (cells[17].data_type, cells[17].value) == ("s", text)


def test_the_export_on_the_spend_page_holds_the_days_on_screen(acme, owner):
    agent = acme.hire(name="Ada")
    spend(acme, agent, 1234, occurredAt="2026-03-31T23:59:59Z")
    spend(acme, agent, 1, occurredAt="2026-04-01T00:00:00Z")
    desk, march = Desk(owner), {"first": "2026-03-01", "last": "2026-03-31"}

    assert 'id="total">$12.34<' in desk.read("budgets/limit/spend/", **march)
    reply = desk.get("/admin/budgets/limit/export/", {"as": "csv", **march})

    assert "acme-costs-2026-03-01-to-2026-03-31.csv" in reply["Content-Disposition"]
    (row,) = b"".join(reply.streaming_content).decode().splitlines()[1:]
    assert row.startswith("2026-03-31 23:59:59,12.340000,reported,Ada,")


START = datetime(2026, 1, 25, tzinfo=UTC)
MINUTES = st.integers(0, 80 * 24 * 60)
COSTS = st.tuples(MINUTES, st.none() | st.integers(-20_000, 900_000), st.integers(0, 10**6))


def test_breakdowns_export_and_ledger_always_agree(acme):
    company = Company.objects.get()
    agents = [None, *(acme.hire()["id"] for _ in range(15))]
    projects = [None, *(acme.api.post(f"{acme.path}/projects", name=n)["id"] for n in "ab")]
    issues = [None, *(acme.task()["id"] for _ in range(14))]

    def cost(minute, micros, pick):
        row = CostEvent(
            company=company,
            occurred_at=START + timedelta(minutes=minute),
            micros=micros,
            unpriced_tokens=10 if micros is None else 0,
            model=["", "a", "b", "c", "d", "e", "f"][pick % 7],
        )
        for name, ids in {"agent": agents, "project": projects, "issue": issues}.items():
            field = CostEvent._meta.get_field(name)
            setattr(row, field.attname, field.to_python(ids[pick % len(ids)]))
        return row

    @settings(max_examples=25)
    @given(st.lists(COSTS, min_size=20, max_size=60), MINUTES, MINUTES, st.booleans())
    def check(drawn, one, other, is_february):
        start, end = (START + timedelta(minutes=minute) for minute in sorted([one, other]))
        days = Days(start.date(), end.date() + timedelta(days=1))
        days = Days.month_of(date(2026, 2, 1)) if is_february else days
        with transaction.atomic():
            costs = [cost(*each) for each in drawn]
            costs_post(company.pk, costs[:9])
            costs_post(company.pk, costs[9:])
            check_api(acme, costs, start, end)
            check_pages(company, costs, days)
            transaction.set_rollback(True)

    check()


def check_api(office, costs, start, end):
    cents = to_cents(sum(c.micros or 0 for c in costs if start <= c.occurred_at <= end))
    span = {"from": start.isoformat(), "to": end.isoformat()}
    assert summary(office, **span)["spendCents"] == cents
    for by in ("agent", "project", "provider", "biller", "agent-model"):
        rows = office.api.get(f"{office.path}/costs/by-{by}", **span)
        assert sum(row["costCents"] for row in rows) == cents


def check_pages(company, costs, days):
    within = [c for c in costs if days.first <= c.occurred_at.date() < days.end]
    micros, total = sum(c.micros or 0 for c in within), total_of(company.pk, days)
    assert total["micros"] == sum(m for _day, m in daily_spend(company, days)) == micros
    for dimension in ("agent", "project", "issue", "model"):
        lines = breakdown(company.pk, dimension, days, total)
        assert sum(to_cents(line.cost.micros) for line in lines) == to_cents(micros)
        assert lines[-1].label == "Unassigned"
        for line in lines:
            if line.row:
                own = [
                    c.micros or 0 for c in within if getattr(c, f"{dimension}_id") == line.row.pk
                ]
                assert abs(line.cost.micros - sum(own)) < 10_000
    rows, cells = exported(company.pk, days)
    assert len(rows) == len(cells) == len(within)
    assert sum(Decimal(row[1] or 0) for row in rows) * 10**6 == micros
    assert sum(round((row[1].value or 0) * 10**6) for row in cells) == micros
