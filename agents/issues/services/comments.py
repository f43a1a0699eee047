from django.utils import timezone
from django.utils.translation import gettext as _

from agents.issues.mentions import mentioned_agents
from agents.issues.models import Comment, Issue, Part
from agents.issues.search.index import forget_text, index_text
from agents.issues.services import outcomes, parts, review, rules
from agents.issues.services.changing import apply_changes, evict
from agents.issues.services.waking import note_attention, wake_about, wake_assignee
from agents.wakes.models import Reason
from companies.activity import audit
from companies.base.errors import Forbidden, Invalid
from companies.base.statements import insert
from companies.base.writes import editing
from companies.org.actor import Actor, Can


def comment_add(
    *, actor: Actor, issue: Issue, body: str, reopen: bool = False, interrupt: bool = False
) -> Comment:
    """A person's comment on an agent's closed issue reopens it."""
    rules.require_run(actor)
    with editing(actor, Can.WORK, issue) as issue:
        reason = ""
        if issue.is_closed and (reopen or (actor.is_user and issue.assignee_agent_id)):
            reason = Reason.REOPENED
            changes, _stage = review.steer(
                actor, issue, {"status": Issue.Status.TODO}, has_comment=True
            )
            apply_changes(actor, issue, changes)
        if interrupt:
            interrupt_run(actor, issue)
        return comment_store(actor, issue, body, reason)


def comment_store(
    actor: Actor, issue: Issue, body: str, reason: str = "", is_moved: bool = False
) -> Comment:
    """Add a comment inside a change to its issue. `reason` is that change's reason to wake.

    A comment reaches the agent of a parked issue too, unless it comes with the parking.
    """
    if not body.strip():
        raise Invalid(_("The comment is empty. Write something."), field="body")
    comment = Comment(
        company_id=issue.company_id,
        issue=issue,
        body=body,
        author_type=actor.type,
        author_name=actor.name[:300],
        author_agent_id=actor.agent_id,
        author_user_id=actor.user_id,
        created_by_run_id=actor.run_id,
    )
    insert(comment)
    parts.touch(issue, Part.COMMENTS)
    index_text(issue, comment.pk, body, is_new=True)
    audit.record(
        actor,
        "issue.comment_added",
        issue,
        identifier=issue.identifier,
        comment_id=comment.pk,
        body_snippet=body[:120],
    )
    note_attention(actor, issue)
    if actor.is_user:
        outcomes.expire_superseded(actor, issue)

    context = {"wakeCommentId": comment.pk}
    is_told = issue.status in Issue.ACTIVE
    if issue.status == Issue.Status.BACKLOG and issue.assignee_agent and not is_moved:
        wake_about(actor, issue, issue.assignee_agent, Reason.COMMENTED, **context)
        is_told = True
    elif reason or actor.agent_id != issue.assignee_agent_id:
        wake_assignee(actor, issue, reason or Reason.COMMENTED, **context)
    for agent in mentioned_agents(issue.company_id, body):
        if agent.pk != issue.assignee_agent_id or not is_told:
            wake_about(actor, issue, agent, Reason.MENTIONED, **context)
    return comment


def interrupt_run(actor: Actor, issue: Issue) -> None:
    """Stop the issue's live run, so that the next one starts with what a person has said."""
    actor.require(Can.MANAGE, issue.company_id)
    if issue.execution_run and not issue.eviction:
        issue.change(**evict(Issue.Eviction.INTERRUPTED))
        run = issue.execution_run
        audit.record(actor, "heartbeat.cancelled", run, agent_id=run.agent_id)


def comment_delete(*, actor: Actor, comment: Comment) -> Comment:
    rules.require_run(actor)
    with editing(actor, Can.WORK, comment) as comment:
        is_author = actor.id == str(comment.author_agent_id or comment.author_user_id)
        if not (is_author or actor.can(Can.MANAGE, comment.company_id)):
            raise Forbidden(_("Only its author or a manager may delete a comment."))
        if comment.deleted_at is None:
            comment.change(body="", deleted_at=timezone.now())
            forget_text(comment.pk)
            audit.record(actor, "issue.comment_deleted", comment.issue, comment_id=comment.pk)
    return comment
