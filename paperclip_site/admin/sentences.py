"""A line of the audit trail as a sentence."""

import re
from typing import Any

from django.urls import reverse
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from agents.issues.models import Issue
from companies.activity.models import Activity
from companies.base.models import as_uuid

SENTENCES: dict[str, Any] = {
    "agent.created": _("{who} hired {what}"),
    "agent.key_created": _("{who} made a key for {what}"),
    "agent.key_revoked": _("{who} revoked a key of {what}"),
    "agent.memory_saved": _("{who} saved a note for {what}"),
    "agent.memory_deleted": _("{who} deleted a note of {what}"),
    "agent.profile_updated": _("{who} changed the profile that {what} runs on"),
    "agent.runtime_session_reset": _("{who} gave {what} a fresh start"),
    "alert.raised": _("{who} reported: {what}"),
    "approval.created": _("{who} asked for approval: {what}"),
    "approval.revision_requested": _("{who} sent back {what}"),
    "cost.reported": _("{who} reported a cost"),
    "heartbeat.invoked": _("{who} started {what}"),
    "heartbeat.cancelled": _("{who} stopped {what}"),
    "issue.checked_out": _("{who} started work on {what}"),
    "issue.released": _("{who} put down {what}"),
    "issue.attachment_added": _("{who} attached a file to {what}"),
    "issue.attachment_removed": _("{who} removed a file from {what}"),
    "issue.document_created": _("{who} wrote a document on {what}"),
    "issue.document_updated": _("{who} revised a document on {what}"),
    "issue.work_product_created": _("{who} handed in work on {what}"),
    "issue.thread_interaction_created": _("{who} asked a question on {what}"),
    "issue.thread_interaction_answered": _("{who} answered a question on {what}"),
    "issue.thread_interaction_accepted": _("{who} said yes on {what}"),
    "issue.thread_interaction_rejected": _("{who} said no on {what}"),
    "member.joined": _("{who} joined the company"),
    "request.refused": _("{who} was refused a request"),
    "secret.rotated": _("{who} gave {what} a new value"),
    # By the verb alone, for any kind of row.
    "approved": _("{who} approved {what}"),
    "archived": _("{who} archived {what}"),
    "cancelled": _("{who} cancelled {what}"),
    "comment_added": _("{who} commented on {what}"),
    "created": _("{who} created {what}"),
    "deleted": _("{who} deleted {what}"),
    "dismissed": _("{who} dismissed {what}"),
    "paused": _("{who} paused {what}"),
    "rejected": _("{who} rejected {what}"),
    "removed": _("{who} removed {what}"),
    "resumed": _("{who} resumed {what}"),
    "revoked": _("{who} revoked {what}"),
    "set": _("{who} set {what}"),
    "terminated": _("{who} terminated {what}"),
    "updated": _("{who} changed {what}"),
}
OTHER = _("{who} · {what}: {action}")
PAGES = {
    "agent": "staff_agent",
    "approval": "approvals_approval",
    "goal": "planning_goal",
    "heartbeat_run": "runs_run",
    "issue": "issues_issue",
    "project": "planning_project",
    "skill": "staff_skill",
}


def wording(row: Activity) -> tuple[str, dict[str, Any]]:
    """A format with `who` and `what`, and its values."""
    verb, details = row.action.partition(".")[2], row.details or {}
    values = {"who": row.actor_name, "what": row.entity_name or row.entity_type}
    if row.action == "issue.updated" and details.get("status") in Issue.Status.values:
        status = Issue.Status(details["status"]).label
        return gettext("{who} moved {what} to {status}"), values | {"status": status}
    sentence = SENTENCES.get(row.action) or SENTENCES.get(verb) or OTHER
    return str(sentence), values | {"action": re.sub("[._]", " ", row.action)}


def aside(row: Activity) -> str:
    """The words that were said, or the names of what was changed."""
    details = row.details or {}
    if said := details.get("bodySnippet") or details.get("error"):
        return str(said)
    previous = details.get("previous")
    names = [name for name in previous if name != "status"] if isinstance(previous, dict) else []
    return ", ".join(re.sub("(?=[A-Z])", " ", name.removesuffix("Id")).lower() for name in names)


def address(row: Activity) -> str:
    if row.entity_type in PAGES and as_uuid(row.entity_id) and not row.action.endswith(".deleted"):
        return reverse(f"admin:{PAGES[row.entity_type]}_change", args=[row.entity_id])
    return ""
