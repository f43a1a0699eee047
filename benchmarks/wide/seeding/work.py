"""A task's run, with its log, ten costs and ten lines of the audit trail."""

from datetime import timedelta
from types import SimpleNamespace
from uuid import UUID

import zstandard

from agents.budgets import tallies
from agents.budgets.models import MEASURES, CostEvent
from agents.wakes.models import Wake
from benchmarks.wide.seeding.chance import Chance
from benchmarks.wide.seeding.staff import Staff
from benchmarks.wide.seeding.tables import Tables, as_json, stamp
from benchmarks.wide.seeding.tasks import Task
from companies.activity.models import Activity, LiveEvent
from runs.models import LogChunk, Run, RunEvent, Session

CALLS = 10
MODELS = [
    ("anthropic", "claude-sonnet-4-5"),
    ("anthropic", "claude-opus-4-1"),
    ("openai", "gpt-5"),
    ("google", "gemini-2.5-pro"),
]
ENDS = ["succeeded"] * 46 + ["failed"] * 2 + ["cancelled", "timed_out"]
STEPS = [
    ("issue.created", None),
    ("issue.checked_out", None),
    *[("issue.comment_added", as_json({"bodySnippet": "Working on it."}))] * 4,
    *[("issue.updated", as_json({"priority": "high", "previous": {"priority": "low"}}))] * 2,
    ("issue.document_updated", None),
    ("issue.updated", as_json({"status": "done", "previous": {"status": "in_progress"}})),
]


class WorkMaker:
    def __init__(self, staff: Staff, chance: Chance, tables: Tables) -> None:
        self.staff, self.chance, self.tables = staff, chance, tables
        self._model = chance.skewed(MODELS)
        self._sums: list[SimpleNamespace] = []

    def make(self, task: Task, is_of_today: bool) -> None:
        run_id = self.chance.id_at(task.at)
        own = task.common | {"agent_id": task.agent.pk.hex, "issue_id": task.id}
        self._add_run(task, run_id, own, self._add_costs(task, run_id, own))
        self._add_trail(task, run_id, is_of_today)

    def finish(self) -> None:
        tallies.add(self._sums)  # type: ignore[arg-type]

    def _add_run(self, task: Task, run_id: str, own: dict[str, str], micros: int) -> None:
        chance, add, at = self.chance, self.tables.add, stamp(task.at)
        status, said = chance.choice(ENDS), chance.text(100, 300)
        log = f"{as_json({'ts': task.at, 'stream': 'stdout', 'chunk': said})}\n".encode()
        why = {"wakeReason": "issue_assigned", "issueId": UUID(task.id)}
        add(
            Run,
            id=run_id,
            status=status,
            invocation_source="assignment",
            context=as_json(why | {"wakes": [{"reason": "issue_assigned"}]}),
            adapter_type="process",
            started_at=at,
            finished_at=at,
            error="" if status == "succeeded" else chance.text(5, 15),
            stdout_excerpt=said,
            result=as_json({"summary": chance.text(400, 1200)}),
            usage=as_json({"costUsd": micros / 10**6}),
            log_bytes=len(log),
            event_count=2,
            **own,
        )
        add(LogChunk, run_id=run_id, start=0, end=len(log), data=zstandard.compress(log, 1))
        for seq, message in enumerate(["Running.", "Ended."], 1):
            event = {"event_type": "lifecycle", "message": message, "created_at": at}
            add(RunEvent, run_id=run_id, seq=seq, **event)
        woken = {"state": "handed", "source": "assignment", "reason": "issue_assigned"}
        add(Wake, id=run_id, run_id=run_id, requested_by="user", due_at=at, **woken | own)
        add(Session, id=run_id, session_id=run_id, seen_until=at, **own)

    def _add_costs(self, task: Task, run_id: str, own: dict[str, str]) -> int:
        provider, model = self._model()
        names = {"provider": provider, "biller": provider, "model": model}
        alike = own | names | {"project_id": task.project_id, "run_id": run_id}
        alike |= {"basis": "reported", "is_metered": True, "occurred_at": stamp(task.at)}
        tokens = [self.chance.getrandbits(14) for _ in range(CALLS)]
        for call, count in enumerate(tokens):
            cost = {"id": f"{run_id[:-1]}{call}", "input_tokens": count, "micros": 3 * count}
            self.tables.add(CostEvent, **alike | cost)
        total = SimpleNamespace(
            company_id=self.staff.company.pk,
            agent_id=task.agent.pk,
            project_id=UUID(task.project_id),
            issue_id=UUID(task.id),
            occurred_at=task.at,
            **names
            | dict.fromkeys(MEASURES, 0)
            | {"input_tokens": sum(tokens), "micros": 3 * sum(tokens)},
        )
        self._sums.append(total)
        return total.micros

    def _add_trail(self, task: Task, run_id: str, is_of_today: bool) -> None:
        owner, agent = self.staff.owner, task.agent
        about = {"entity_type": "issue", "entity_id": str(UUID(task.id)), "entity_name": task.name}
        by_owner = {"actor_type": "user", "actor_id": str(owner.pk), "actor_name": str(owner)}
        by_agent = {"actor_type": "agent", "actor_id": str(agent.pk), "actor_name": agent.name}
        by_agent |= {"agent_id": agent.pk.hex, "run_id": run_id}
        for step, (action, details) in enumerate(STEPS):
            at = stamp(task.at + timedelta(milliseconds=step))
            line = {"id": f"{run_id[:-1]}{step}", "action": action, "created_at": at}
            line = task.common | about | (by_agent if step else by_owner) | line
            self.tables.add(Activity, details=details, **line)
            if is_of_today:
                event = {"company_id": line["company_id"], "type": "activity.logged"}
                self.tables.add(LiveEvent, payload=as_json(line), created_at=at, **event)
