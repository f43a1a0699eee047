"""A line of the audit trail as a sentence."""

from typing import Any

from django.apps import apps
from django.urls import reverse
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from agents.approvals.models import Approval
from agents.issues.models import Issue
from companies.activity.models import Activity
from companies.base.api.wire import camel
from companies.base.language import retold
from companies.base.models import as_uuid
from companies.org.actor import Role
from companies.org.amounts import MICROS_PER_CENT, format_money

# By action. One that is followed by a word stands in when `_variant` gives that word.
SENTENCES: dict[str, Any] = {
    "agent.approved": _("{who} let {what} start work"),
    "agent.created": _("{who} hired {what}"),
    "agent.created pending_approval": _("{who} proposed to hire {what}"),
    "agent.deleted": _("{who} deleted the agent {what}"),
    "agent.key_created": _("{who} made a key for {what}"),
    "agent.key_revoked": _("{who} revoked a key of {what}"),
    "agent.memory_deleted": _("{who} deleted a note of {what}"),
    "agent.memory_saved": _("{who} saved a note for {what}"),
    "agent.paused": _("{who} paused {what}"),
    "agent.paused budget": _("{who} paused {what}, whose budget is spent"),
    "agent.profile_updated": _("{who} changed the profile that {what} runs on"),
    "agent.resumed": _("{who} resumed {what}"),
    "agent.runtime_session_reset": _("{who} gave {what} a fresh start"),
    "agent.terminated": _("{who} terminated {what}"),
    "agent.tool_called": _("{who} used a tool in {what}"),
    "agent.updated": _("{who} changed {what}"),
    "alert.dismissed": _("{who} dismissed the warning “{what}”"),
    "alert.raised": _("{who} warned: {what}"),
    "approval.approved": _("{who} approved {what}"),
    "approval.cancelled": _("{who} withdrew {what}"),
    "approval.comment_added": _("{who} commented on {what}"),
    "approval.created": _("{who} asked for approval: {what}"),
    "approval.rejected": _("{who} rejected {what}"),
    "approval.resubmitted": _("{who} made a new version of {what}"),
    "approval.revision_requested": _("{who} sent back {what}"),
    "budget.hard_threshold_crossed": _("{who} stopped work at {spent} of {limit}. {what}"),
    "budget.incident_resolved": _("{who} decided on the budget stop “{what}”"),
    "budget.soft_threshold_crossed": _("{who} warned at {spent} of {limit}. {what}"),
    "budget.updated": _("{who} changed {what}"),
    "budget.updated raised": _("{who} raised {what} by {rise} for the month"),
    "budget.updated removed": _("{who} removed {what}"),
    "budget.updated set": _("{who} set {what} to {amount}"),
    "channel.created": _("{who} added the notice channel {what}"),
    "channel.deleted": _("{who} deleted the notice channel {what}"),
    "channel.updated": _("{who} changed the notice channel {what}"),
    "company.archived": _("{who} archived {what}"),
    "company.created": _("{who} founded {what}"),
    "company.exported": _("{who} exported {what} as a package"),
    "company.imported": _("{who} imported into {what}"),
    "company.updated": _("{who} changed the settings of {what}"),
    "company.updated active": _("{who} restarted the company"),
    "company.updated paused": _("{who} stopped the whole company"),
    "cost.priced": _("{who} gave a price to earlier use of a model"),
    "cost.reported": _("{who} reported a cost of {amount} for {what}"),
    "cost.reported unpriced": _("{who} reported use of {what}, which has no price"),
    "goal.created": _("{who} set the goal {what}"),
    "goal.deleted": _("{who} deleted the goal {what}"),
    "goal.updated": _("{who} changed the goal {what}"),
    "goal.updated achieved": _("{who} marked the goal {what} as achieved"),
    "heartbeat.cancelled": _("{who} stopped {what}"),
    "heartbeat.invoked": _("{who} started {what}"),
    "invitation.created": _("{who} invited {what} as {role}"),
    "invitation.revoked": _("{who} revoked the invitation of {what}"),
    "issue.approval_linked": _("{who} linked a request to {what}"),
    "issue.approval_unlinked": _("{who} unlinked a request from {what}"),
    "issue.attachment_added": _("{who} attached a file to {what}"),
    "issue.attachment_removed": _("{who} removed a file from {what}"),
    "issue.checked_out": _("{who} started work on {what}"),
    "issue.comment_added": _("{who} commented on {what}"),
    "issue.comment_deleted": _("{who} deleted a comment on {what}"),
    "issue.created": _("{who} created {what}"),
    "issue.deleted": _("{who} deleted {what}"),
    "issue.document_created": _("{who} wrote a document on {what}"),
    "issue.document_deleted": _("{who} deleted a document of {what}"),
    "issue.document_restored": _("{who} brought back an earlier document on {what}"),
    "issue.document_updated": _("{who} revised a document on {what}"),
    "issue.released": _("{who} put down {what}"),
    "issue.thread_interaction_accepted": _("{who} said yes on {what}"),
    "issue.thread_interaction_answered": _("{who} answered a question on {what}"),
    "issue.thread_interaction_cancelled": _("{who} withdrew a question on {what}"),
    "issue.thread_interaction_created": _("{who} asked a question on {what}"),
    "issue.thread_interaction_expired": _("{who} let a question lapse on {what}"),
    "issue.thread_interaction_rejected": _("{who} said no on {what}"),
    "issue.updated": _("{who} changed {what}"),
    "issue.updated moved": _("{who} moved {what} to {status}"),
    "issue.work_product_created": _("{who} handed in work on {what}"),
    "issue.work_product_deleted": _("{who} removed a deliverable from {what}"),
    "issue.work_product_updated": _("{who} changed a deliverable of {what}"),
    "label.created": _("{who} made the label {what}"),
    "label.deleted": _("{who} deleted the label {what}"),
    "label.updated": _("{who} changed the label {what}"),
    "member.joined": _("{what} joined as {role}"),
    "member.operator_named": _("{who} made {what} an operator"),
    "member.operator_removed": _("{who} ended the term of {what} as an operator"),
    "member.removed": _("{who} removed {what} from the company"),
    "member.updated": _("{who} changed what {what} may approve"),
    "member.updated role": _("{who} changed the role of {what} to {role}"),
    "project.created": _("{who} created the project {what}"),
    "project.deleted": _("{who} deleted the project {what}"),
    "project.updated": _("{who} changed the project {what}"),
    "project.workspace_created": _("{who} gave {what} a folder"),
    "project.workspace_deleted": _("{who} removed a folder from {what}"),
    "project.workspace_updated": _("{who} changed a folder of {what}"),
    "request.refused": _("{who} tried something that was refused"),
    "routine.adopted": _("{who} took charge of the routine {what}"),
    "routine.created": _("{who} created the routine {what}"),
    "routine.files_held": _("{who} held back files that would have started {what} again"),
    "routine.run_triggered": _("{who} started the routine {what}"),
    "routine.run_triggered coalesced": _("{who} added to the open work of the routine {what}"),
    "routine.run_triggered failed": _("{who} could not start the routine {what}"),
    "routine.run_triggered skipped": _("{who} skipped the routine {what} this time"),
    "routine.trigger_created": _("{who} added the trigger {what} to a routine"),
    "routine.trigger_deleted": _("{who} deleted the trigger {what} of a routine"),
    "routine.trigger_secret_rotated": _("{who} gave the trigger {what} a new secret"),
    "routine.trigger_updated": _("{who} changed the trigger {what}"),
    "routine.updated": _("{who} changed the routine {what}"),
    "routine.updated active": _("{who} resumed the routine {what}"),
    "routine.updated archived": _("{who} archived the routine {what}"),
    "routine.updated paused": _("{who} paused the routine {what}"),
    "secret.created": _("{who} stored the secret {what}"),
    "secret.deleted": _("{who} deleted the secret {what}"),
    "secret.rotated": _("{who} gave the secret {what} a new value"),
    "secret.updated": _("{who} changed the secret {what}"),
    "skill.created": _("{who} added the skill {what}"),
    "skill.deleted": _("{who} deleted the skill {what}"),
    "skill.fetch_failed": _("{who} could not download the skill {what}"),
    "skill.updated": _("{who} changed the skill {what}"),
}
# For a line that was sent to the API: it says what its sender chose, which may not have happened.
NOTED = _("{who} noted “{action}”")
# The kinds of row that have a page.
MODELS = {
    "agent": "staff_agent",
    "approval": "approvals_approval",
    "goal": "planning_goal",
    "heartbeat_run": "runs_run",
    "issue": "issues_issue",
    "project": "planning_project",
    "routine": "routines_routine",
    "skill": "staff_skill",
}
# Columns whose own names are not for people, or which the sentence has covered.
WORDS = {
    "runtime_config": _("rhythm or limits"),
    "adapter_type": _("runtime"),
    "adapter_config": _("runtime settings"),
    "env": _("environment variables"),
    "status": "",
    "identifier": "",
    "metadata": "",
}
SAID = ("bodySnippet", "note", "error", "problem", "originalFilename", "model")
NAMED_BY = {"agent": ("key", "name"), "company": ("name",), "issue": ("key", "title")}


def wording(row: Activity) -> tuple[str, dict[str, Any]]:
    """A format and its values, among which are `who` and `what`."""
    details = row.details or {}
    values = {"who": row.actor_name, "what": row.entity_name, "action": row.action}
    if _is_noted(row):
        return str(NOTED), values
    is_budget_request = details.get("type") == Approval.Type.BUDGET
    if row.action.startswith(("alert.", "budget.")) or is_budget_request:
        values["what"] = retold(row.entity_name, is_title=True)
    sentence = SENTENCES.get(f"{row.action} {_variant(row.action, details)}")
    return str(sentence or SENTENCES[row.action]), values | _figures(details)


def _is_noted(row: Activity) -> bool:
    return "reportedActorId" in (row.details or {}) or row.action not in SENTENCES


def _variant(action: str, details: dict[str, Any]) -> str:
    match action:
        case "budget.updated" if "micros" in details:
            return "set" if details["micros"] else "removed"
        case "budget.updated" if "extraMicros" in details:
            return "raised"
        case "cost.reported" if details.get("micros") is None:
            return "unpriced"
        case "issue.updated" if "status" in details:
            return "moved"
        case "member.updated" if "role" in details:
            return "role"
    return details.get("status") or details.get("reason") or ""


def _figures(details: dict[str, Any]) -> dict[str, Any]:
    before = details.get("previous", {})
    extra_before = 0 if "extraMonth" in before else before.get("extraMicros", 0)
    status, role = details.get("status"), details.get("role")
    return {
        "amount": format_money(details.get("micros")),
        "rise": format_money(details.get("extraMicros", 0) - extra_before),
        "spent": format_money(details.get("amountObserved", 0) * MICROS_PER_CENT),
        "limit": format_money(details.get("amountLimit", 0) * MICROS_PER_CENT),
        "status": Issue.Status(status).label if status in Issue.Status.values else "",
        "role": Role(role).label if role in Role.values else "",
    }


def aside(row: Activity) -> str:
    """The words that were said, or the names of what was changed."""
    details = row.details or {}
    if _is_noted(row):
        return ""
    if cents := details.get("amountCents"):
        return format_money(cents * MICROS_PER_CENT)
    if row.action.endswith(".created"):
        return ""
    if "previous" in details:
        return ", ".join(_changed(row, details))
    keys = (*SAID, *NAMED_BY.get(row.action.partition(".")[0], ()))
    return next((str(details[key]) for key in keys if details.get(key)), "")


def _changed(row: Activity, details: dict[str, Any]) -> list[str]:
    if row.action == "budget.updated" and (was := details["previous"].get("micros")):
        return [gettext("it was %(amount)s") % {"amount": format_money(was)}]
    if row.entity_type not in MODELS:
        return []
    fields = apps.get_model(MODELS[row.entity_type].replace("_", "."))._meta.concrete_fields
    words = [
        str(WORDS.get(field.name, field.verbose_name))
        for field in fields
        if field.editable and camel(field.attname) in details
    ]
    return [word for word in words if word]


def address(row: Activity) -> str:
    if row.entity_type in MODELS and as_uuid(row.entity_id) and not row.action.endswith(".deleted"):
        return reverse(f"admin:{MODELS[row.entity_type]}_change", args=[row.entity_id])
    return ""
