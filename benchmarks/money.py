"""Times the money pages and routes over a large ledger, in a throw-away data folder.

    .venv/bin/python benchmarks/money.py [ROWS]

The company has 500 agents, 50 projects, and a task for every ten rows, spread over 90 days. Pages
are rendered in this process, so the times leave out the network. It fails if a median is over
200 ms. TEST_DATABASE_URL may name an empty PostgreSQL database to use instead of SQLite.
"""

import os
import random
import statistics
import sys
import tempfile
import time
from datetime import timedelta

import django

TARGET_MS = 200
AGENTS, PROJECTS, DAYS, BATCH = 500, 50, 90, 20_000
MODELS = ["claude-sonnet-4-5", "claude-opus-4-1", "gpt-5", "gemini-2.5-pro"]


def seed_company(user, rows):
    from django.utils import timezone

    from agents.budgets.models import Limit
    from agents.issues.models import Issue
    from agents.staff.models import Agent
    from companies.org.credentials import actor_of
    from companies.org.services import company_create
    from companies.planning.models import Project

    company, dice = company_create(actor=actor_of(user), name="Large"), random.Random(1)

    def many(model, count):
        made = (
            model(company=company, name=f"{model.__name__} {n}", url_key=n) for n in range(count)
        )
        return model.objects.bulk_create(made)

    agents, projects = many(Agent, AGENTS), many(Project, PROJECTS)
    Limit.objects.bulk_create(
        Limit(company=company, scope_type="agent", scope_id=agent.pk, agent=agent, micros=10**9)
        for agent in agents
    )
    start, count = timezone.now() - timedelta(days=DAYS), rows // 10
    issues = (
        Issue(
            company=company,
            number=n,
            identifier=f"LAR-{n}",
            title=f"Task {n}",
            status="done",
            completed_at=start + timedelta(days=DAYS * n / count),
            assignee_agent=dice.choice(agents),
            project=dice.choice(projects),
        )
        for n in range(count)
    )
    return company, Issue.objects.bulk_create(issues, batch_size=2000)


def seed_costs(company, issues):
    """Book one call for each task, then copy each nine times in SQL, which is far quicker."""
    from django.db import connection
    from django.db.models import F, Sum

    from agents.budgets.models import MEASURES, CostEvent, Tally
    from agents.budgets.periods import ALL_TIME
    from agents.budgets.selectors.reports import total_of
    from agents.budgets.services.ledger import costs_post

    dice = random.Random(2)
    for first in range(0, len(issues), BATCH):
        costs = [
            CostEvent(
                company_id=company.pk,
                agent_id=issue.assignee_agent_id,
                project_id=issue.project_id,
                issue_id=issue.pk,
                provider="any",
                model=MODELS[issue.number % len(MODELS)],
                micros=dice.randrange(90_000),
                input_tokens=dice.randrange(20_000),
                basis="reported",
                occurred_at=issue.completed_at,
            )
            for issue in issues[first : first + BATCH]
        ]
        costs_post(company.pk, costs)
    table = CostEvent._meta.db_table
    columns = ", ".join(f.column for f in CostEvent._meta.concrete_fields if not f.primary_key)
    new_id = "substr(id || n, 2)" if connection.vendor == "sqlite" else "md5(id::text || n)::uuid"
    nine = " UNION ALL ".join(f"SELECT {n} AS n" for n in range(9))
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO {table} (id, {columns}) "
            f"SELECT {new_id}, {columns} FROM {table} CROSS JOIN ({nine}) AS copies"
        )
    Tally.objects.update(**{measure: F(measure) * 10 for measure in MEASURES})
    ledger = CostEvent.objects.aggregate(total=Sum("micros"))["total"]
    assert total_of(company.pk, ALL_TIME)["micros"] == ledger
    assert CostEvent.objects.count() == 10 * len(issues)


def addresses(user, company, issue):
    from agents.approvals.services.asking import approval_request
    from agents.budgets.periods import DAY, Days, this_month
    from companies.org.credentials import actor_of

    def ask(agent_id):
        made = approval_request(
            actor=actor_of(user),
            company_id=company.pk,
            type="request_board_approval",
            payload={"title": "Buy a domain"},
            amount_micros=450_000_000,
            requested_by_agent_id=agent_id,
        )
        return f"/admin/approvals/approval/{made.pk}/change/"

    def spend(days):
        return f"/admin/budgets/limit/spend/?first={days.first}&last={days.last}"

    api = f"/api/companies/{company.pk}"
    return {
        "queue": "/admin/approvals/approval/",
        "an agent's request": ask(issue.assignee_agent_id),
        "a person's request": ask(None),
        "budget table": "/admin/budgets/limit/table/",
        "spend, this month": "/admin/budgets/limit/spend/",
        "spend, last month": spend(Days.month_of(this_month() - DAY)),
        "spend, last 30 days": spend(Days.latest(30)),
        "spend, everything": spend(Days.latest(DAYS + 1)),
        "API summary": f"{api}/costs/summary",
        "API by agent": f"{api}/costs/by-agent",
        "API by agent and model": f"{api}/costs/by-agent-model",
        "API budget overview": f"{api}/budgets/overview",
    }


def measure(client, address):
    """The median of seven tries in milliseconds, by the clock and in this process's CPU time."""
    samples = []
    for _ in range(7):
        began = time.perf_counter(), time.process_time()
        assert client.get(address).status_code == 200, address
        samples.append((time.perf_counter() - began[0], time.process_time() - began[1]))
    return [1000 * statistics.median(each) for each in zip(*samples, strict=True)]


def run(rows):
    from django.core.management import call_command
    from django.test import Client

    from companies.org.credentials import board_token_create, first_owner

    call_command("migrate", verbosity=0)
    user = first_owner()
    company, issues = seed_company(user, rows)
    seed_costs(company, issues)
    token = board_token_create(user=user, name="benchmark")
    client = Client(headers={"host": "localhost", "authorization": f"Bearer {token}"})
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    print(f"{rows:,} cost rows\n{'':26}{'clock':>9}{'CPU':>9}")
    slowest = 0
    for name, address in addresses(user, company, issues[-1]).items():
        clock, cpu = measure(client, address)
        slowest = max(slowest, clock)
        print(f"{name:26}{clock:6.0f} ms{cpu:6.0f} ms", flush=True)
    return slowest <= TARGET_MS


def main():
    from paperclip_site import home

    with tempfile.TemporaryDirectory() as folder:
        os.environ["PAPERCLIP_HOME"] = folder
        os.environ["DATABASE_URL"] = os.environ.get("TEST_DATABASE_URL", "")
        os.environ["DJANGO_SETTINGS_MODULE"] = "paperclip_site.settings"
        home.prepare()
        django.setup()
        return run(int(sys.argv[1]) if sys.argv[1:] else 1_000_000)


if __name__ == "__main__":
    sys.exit(0 if main() else f"A page took more than {TARGET_MS} ms.")
