from uuid import UUID

from django.db.models import F

from agents.approvals.models import Approval
from agents.issues.models import Interaction, Issue
from companies.base.models import ScopedQuerySet, as_uuid
from companies.base.prepared import prepared
from companies.org.actor import Actor
from companies.planning.models import Goal

MAX_CHAIN = 50
BY_PRIORITY = ("rank", "-number")


def issue_get(actor: Actor, reference: str) -> Issue:
    """By id, or by identifier in any letter case."""
    issues = prepared(Issue).visible_to(actor)
    if issue_id := as_uuid(reference):
        return issues.need(pk=issue_id)
    return issues.need(identifier=reference.upper())


def listed(company_id: UUID) -> ScopedQuerySet[Issue]:
    return Issue.objects.filter(company_id=company_id, hidden_at=None)


def ancestors(issue: Issue) -> list[Issue]:
    """Nearest first."""
    chain: list[Issue] = []
    while issue.parent and len(chain) < MAX_CHAIN:
        issue = issue.parent
        chain.append(issue)
    return chain


def goal_of(issue: Issue) -> Goal | None:
    """The issue's own goal, or else its project's first."""
    if issue.goal or not issue.project_id:
        return issue.goal
    return Goal.objects.filter(projects=issue.project_id).order_by("created_at").first()


def goal_chain(issue: Issue | None, company_id: UUID) -> list[Goal]:
    """Why the work matters, from its own goal up; failing that, the company's first goal."""
    company_goals = prepared(Goal).filter(
        company_id=company_id, level=Goal.Level.COMPANY, status=Goal.Status.ACTIVE
    )
    goal = (goal_of(issue) if issue else None) or company_goals.order_by("created_at").first()
    chain: list[Goal] = []
    while goal and len(chain) < MAX_CHAIN:
        chain.append(goal)
        goal = goal.parent
    return chain


def awaits_answer(issue: Issue) -> bool:
    """Whether a question on the issue, or a request linked to it, is still open."""
    return (
        issue.interactions.filter(status=Interaction.Status.PENDING).exists()
        or issue.approvals.filter(status__in=Approval.OPEN).exists()
    )


def is_waiting(issue: Issue) -> bool:
    """Whether something already under way will wake the issue's agent or reach a person."""
    return (
        issue.wakes.filter(state="pending", agent_id=F("issue__assignee_agent_id")).exists()
        or issue.children.filter(status__in=Issue.ACTIVE).exists()
        or issue.blocked_by.exclude(status__in=Issue.CLOSED).exists()
        or awaits_answer(issue)
    )
