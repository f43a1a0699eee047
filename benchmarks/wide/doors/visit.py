"""The people and rows that the doors are tried with."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from django.db import connection, transaction
from django.test import Client

from agents.issues.models import Label
from agents.routines.models import Routine
from agents.staff.models import Agent
from companies.org.credentials import board_token_create
from companies.org.models import Company, User
from companies.planning.models import Goal, Project
from runs.models import Run
from tests.support import cast
from tests.support.api import Api, in_process
from tests.support.doors import furnish
from tests.support.office import Office

# The commonest word, a phrase, a rare word, and misses with and without a trigram.
SEARCHES = ["the", "review customer", "bakudo", "zzyzx", "qz", "客户"]


class Refused(Exception):
    pass


@dataclass
class Door:
    """`ways` are tried in turn until one is not refused. Each returns the reply's body."""

    kind: str
    name: str
    ways: list[Callable[[], bytes]] = field(repr=False)


@contextmanager
def undone() -> Iterator[None]:
    with transaction.atomic():
        yield
        if connection.vendor == "postgresql":
            connection.check_constraints()
        transaction.set_rollback(True)


def browser_of(user: User) -> Client:
    client = Client(headers={"host": "localhost"}, raise_request_exception=False)
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    return client


class Visit:
    """`busy` names the rows with the most history, and `fresh` one new row of every kind."""

    def __init__(self, company: Company, owner: User) -> None:
        self.company, self.browser = company, browser_of(owner)
        board = Api(in_process(), board_token_create(user=owner, name="benchmark"))
        board.user = owner
        self.office = office = Office(board, existing={"id": str(company.pk)})

        def first(model: Any) -> str:
            return str(model.objects.filter(company=company).earliest("created_at").pk)

        # The last of the generated ones: timing the server adds a task, and a run without one.
        run = Run.objects.filter(company=company).exclude(issue=None).latest("created_at")

        self.busy = {
            "agent": first(Agent),
            "project": first(Project),
            "goal": first(Goal),
            "label": first(Label),
            "routine": first(Routine),
            "issue": str(run.issue_id),
            "run": str(run.pk),
        }
        self.fresh = furnish(office)
        # The busiest agent, at work on a task of its own.
        agent = {"id": self.busy["agent"]}
        self.agent = cast.in_run(office, agent, office.task(agent))
        self.ids = self.fresh | self.busy
        self.spare = self._in_other_states()

    def _in_other_states(self) -> list[dict[str, str]]:
        """For the routes that refuse an agent at work, a task with spend, and so on."""
        office, board, fresh = self.office, self.office.api, self.fresh
        skill = f"{office.path}/skills/{fresh['skill_id']}/files"
        board.patch(skill, path="notes.md", content="Notes")
        issue, options = office.task(), [{"id": "yes", "label": "Yes"}]
        asked = {"id": "q", "prompt": "Go?", "selectionMode": "single", "options": options}
        question = board.post(
            f"/issues/{issue['id']}/interactions",
            kind="ask_user_questions",
            payload={"version": 1, "questions": [asked]},
        )
        request = {"type": "request_board_approval", "payload": {"title": "Buy"}}
        approval = office.inside.post(f"{office.path}/approvals", **request)
        board.post(f"/approvals/{approval['id']}/request-revision", decisionNote="Ask for less.")
        board.patch(f"/agents/{fresh['agent']}/permissions", canCreateAgents=True)
        hire = office.inside.post(f"{office.path}/agent-hires", name="Candidate")["agent"]
        return [
            {
                "issue": issue["id"],
                "interaction_id": question["id"],
                "approval": approval["id"],
                "agent": office.hire()["id"],
            },
            {"agent": hire["id"]},
        ]
