"""What documents, attachments, work products and interactions have in common."""

from typing import Any

from django.db.models import Manager
from django.utils import timezone
from django.utils.translation import gettext as _

from agents.issues.models import Issue, Part
from agents.issues.models.output import Authored
from companies.base.errors import AgainstRule, Conflict
from companies.org.actor import Actor


def authorship(actor: Actor, issue: Issue) -> dict[str, Any]:
    return {
        "company_id": issue.company_id,
        "author_name": actor.name[:300],
        "created_by_agent_id": actor.agent_id,
        "created_by_user_id": actor.user_id,
    }


def is_author(actor: Actor, row: Authored) -> bool:
    return actor.id == str(row.created_by_agent_id or row.created_by_user_id)


def check_may_add(actor: Actor, issue: Issue) -> None:
    """While a run holds an issue, other agents may only comment on it."""
    is_outsider = actor.is_agent and actor.agent_id != issue.assignee_agent_id
    if is_outsider and issue.execution_run_id not in (None, actor.run_id):
        raise held_by_another(issue)


def held_by_another(issue: Issue) -> Conflict:
    message = _("Another run holds %(task)s. Leave a comment on it instead.")
    return Conflict(message % {"task": issue.identifier})


def check_room(rows: Manager[Any], most: int) -> None:
    if rows.count() >= most:
        raise AgainstRule(
            _("A task holds at most %(count)s %(kinds)s. Remove one, or use a sub-task.")
            % {"count": most, "kinds": rows.model._meta.verbose_name_plural}
        )


def touch(issue: Issue, part: Part) -> None:
    """Note that a row of this kind was added to the issue, or changed."""
    issue.change(parts=issue.parts | part.value, updated_at=timezone.now())
