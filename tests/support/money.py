"""Spending, asking and reading the money pages, for tests."""

from datetime import UTC, datetime

from django.test import Client

from agents.budgets.services import usage_book
from agents.budgets.usage import Usage
from agents.staff.models import Agent
from runs.models import Run


def spend(office, agent, cents, **fields):
    body = {"provider": "acme", "model": "m", "occurredAt": datetime.now(UTC).isoformat()}
    body |= {"agentId": agent["id"], "costCents": cents}
    return office.api.post(f"{office.path}/cost-events", **body | fields)


def meter(run_api, model="m", **usage):
    """Book a run's total as the supervisor does."""
    run = Run.objects.get(pk=run_api.run_id)
    agent = Agent.objects.get(pk=run.agent_id)
    usage_book(agent=agent, issue=run.issue, run_id=run.pk, usage=Usage("acme", model, **usage))


def limit(office, kind, scope, cents, **fields):
    body = {"scopeType": kind, "scopeId": scope["id"], "amount": cents}
    return office.api.post(f"{office.path}/budgets/policies", **body | fields)


def ask(office, api, cents=None, expect=None, **fields):
    body = {"type": "request_board_approval", "payload": {"title": "Buy a domain"}}
    return api.post(f"{office.path}/approvals", expect, **body | {"amountCents": cents} | fields)


def waiting(office):
    return office.api.get(f"{office.path}/approvals", status="pending")


def incidents(office):
    return office.api.get(f"{office.path}/budgets/overview")["activeIncidents"]


def summary(office, **query):
    return office.api.get(f"{office.path}/costs/summary", **query)


class Desk(Client):
    """A person signed in to the admin, in this process."""

    def __init__(self, api):
        super().__init__(headers={"host": "localhost"})
        self.force_login(api.user, "django.contrib.auth.backends.ModelBackend")

    def read(self, path, **query):
        reply = self.get(f"/admin/{path}", query)
        assert reply.status_code == 200
        return reply.content.decode()

    def press(self, path, data):
        """Send a form as the page's script does."""
        return self.post(f"/admin/{path}", data, headers={"X-Live": "1"}).json()

    def decide(self, approval, status, **fields):
        data = {"status": status, "version": approval["version"], **fields}
        return self.press(f"approvals/approval/{approval['id']}/decide/", data)
