"""Tasks and comments written as they once stood: in bulk, with their own dates, waking nobody."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from uuid import UUID

from agents.issues.models import Issue, Part
from agents.issues.search.index import index_issues
from companies.activity import audit
from companies.org.actor import Actor
from companies.org.models import Company

BATCH = 500


@dataclass
class NewTask:
    issue: Issue
    label_ids: Collection[UUID] = ()
    blocker_ids: Collection[UUID] = ()

    @property
    def is_for_an_agent_now(self) -> bool:
        is_open = self.issue.status in (Issue.Status.TODO, Issue.Status.IN_PROGRESS)
        return is_open and bool(self.issue.assignee_agent_id)


def numbers_give(company_id: UUID, issues: Sequence[Issue], wanted: Sequence[int] = ()) -> None:
    """A company with no task yet takes the wanted numbers, so that mentions of them still hold."""
    company = Company.objects.need(pk=company_id)
    start = company.issue_counter
    is_usable = not start and len(set(wanted) - {0}) == len(issues)
    numbers = wanted if is_usable else range(start + 1, start + 1 + len(issues))
    for issue, number in zip(issues, numbers, strict=True):
        issue.number, issue.identifier = number, f"{company.issue_prefix}-{number}"
    company.change(issue_counter=max(numbers, default=start))


def tasks_store(actor: Actor, tasks: Sequence[NewTask]) -> None:
    """They have their numbers, and their links stay in the company and make no loop."""
    labels, blockers = Issue.labels.through, Issue.blocked_by.through
    for task in tasks:
        issue = task.issue
        issue.created_by_user_id = actor.user_id
        issue.has_news = bool(issue.assignee_agent_id) and issue.status in Issue.ACTIVE
        issue.parts |= Part.LABELS.value if task.label_ids else 0
        issue.parts |= Part.BLOCKERS.value if task.blocker_ids else 0
        audit.record(actor, "issue.created", issue, identifier=issue.identifier, title=issue.title)
    issues = Issue.objects.bulk_create(task.issue for task in tasks)
    index_issues(issues, is_new=True)
    labels.objects.bulk_create(
        labels(issue_id=task.issue.pk, label_id=each) for task in tasks for each in task.label_ids
    )
    blockers.objects.bulk_create(
        blockers(from_issue_id=task.issue.pk, to_issue_id=each)
        for task in tasks
        for each in task.blocker_ids
    )
