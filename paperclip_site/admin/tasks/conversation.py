"""The task page: what it shows, and its buttons."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.translation import gettext as _

from agents.approvals.models import Approval
from agents.budgets.selectors import issue_cost
from agents.issues.downloads import PICTURES
from agents.issues.models import Comment, Issue
from agents.issues.services.attachments import attaching
from agents.issues.services.comments import comment_add, comment_delete
from agents.issues.services.updating import issue_update
from companies.base.admin import Done, ServiceAdmin, current_company, row_action, row_view, typed
from companies.base.admin.views import whole_number
from companies.base.errors import Invalid
from companies.base.writes import writing
from companies.org.actor import Actor
from paperclip_site.admin.tasks.questions import card
from paperclip_site.admin.why import why_task
from runs.admin import transcript
from runs.admin.runs import BULKY
from runs.engine import worktrees
from runs.models import Run

Status = Issue.Status
COMMENTS = 40
MOST_LISTED = 30
DIFF_LINES = 5000
PROPERTIES = ["status", "assignee_agent", "priority", "project"]


def thread(issue: Issue, page: int) -> tuple[list[Any], bool]:
    """A page of comments with the settled questions among them, and whether there are older."""
    start = page * COMMENTS
    newest = list(issue.comments.order_by("-created_at")[start : start + COMMENTS + 1])
    has_earlier, comments = len(newest) > COMMENTS, newest[:COMMENTS]
    settled = issue.interactions.exclude(status="pending").select_related("resolved_by_user")
    if has_earlier:
        settled = settled.filter(created_at__gt=newest[-1].created_at)
    if page and comments:
        settled = settled.filter(created_at__lt=comments[0].created_at)
    questions = map(card, settled.order_by("-created_at")[:COMMENTS])
    return sorted([*comments, *questions], key=lambda entry: entry.created_at), has_earlier


def by_file(lines: list[str]) -> list[tuple[str, list[str]]]:
    """A Git diff as each file's name and lines, without the headers that only Git needs."""
    files: list[tuple[str, list[str]]] = []
    is_header = True
    for line in lines:
        if line.startswith("diff --git "):
            files.append(
                (line.rpartition(' "b/' if line.endswith('"') else " b/")[2].rstrip('"'), [])
            )
            is_header = True
        elif files and not (is_header and line.startswith(("index ", "--- ", "+++ "))):
            files[-1][1].append(line)
            is_header &= not line.startswith("@@")
    return files


class ConversationAdmin(ServiceAdmin):
    detail_template = "tasks/task.html"

    def detail(self, request: Any, issue: Issue) -> dict[str, Any]:
        company, page = current_company(request), whole_number(request, "earlier")
        assert company
        runs = list(issue.runs.select_related("agent").defer(*BULKY).order_by("-created_at")[:8])
        live = next((run for run in runs if run.status == Run.Status.RUNNING), None)
        entries, has_earlier = thread(issue, page)
        pending = issue.interactions.filter(status="pending").order_by("created_at")
        related = ("assignee_agent", "assignee_user")
        return {
            "why": why_task(issue, company, runs, request.user.pk),
            "properties": self.get_form(request, issue, fields=PROPERTIES)(instance=issue),
            "entries": entries,
            "earlier_page": page + 1 if has_earlier else 0,
            "is_earlier": page > 0,
            "questions": [card(each) for each in pending[:MOST_LISTED]],
            "approvals": issue.approvals.filter(status__in=Approval.OPEN)[:MOST_LISTED],
            "is_mine_to_review": issue.status == Status.IN_REVIEW
            and issue.assignee_user_id == request.user.pk,
            "runs": runs,
            "live": live,
            "steps": transcript.steps(live, most=6) if live else [],
            "children": issue.children.select_related(*related).order_by("number")[:MOST_LISTED],
            "most_listed": MOST_LISTED,
            "blockers": issue.blocked_by.select_related(*related)[:MOST_LISTED],
            "labels": issue.labels.all(),
            "documents": issue.documents.order_by("-updated_at")[:MOST_LISTED],
            "attachments": issue.attachments.order_by("-created_at")[:100],
            "products": issue.work_products.order_by("-created_at")[:MOST_LISTED],
            "pictures": PICTURES,
            "is_overdue": issue.due_at and not issue.is_closed and issue.due_at < timezone.now(),
            "cost": issue_cost(issue),
            "has_worktree": worktrees.has_worktree(issue),
        }

    @row_view
    def diff(self, request: HttpRequest, issue: Issue) -> HttpResponse:
        diff = worktrees.diff_of(issue)
        lines = diff.text.split("\n")[:-1] if diff else []
        context = {"diff": diff, "files": by_file(lines[:DIFF_LINES])}
        is_cut = diff and (diff.is_cut or len(lines) > DIFF_LINES)
        return render(request, "tasks/diff.html", context | {"is_cut": is_cut})

    @row_action
    def set(self, request: HttpRequest, actor: Actor, issue: Issue) -> Done:
        self.submit(request, issue, [name for name in PROPERTIES if name in request.POST])
        return Done(_("Saved."))

    @row_action
    def move(self, request: HttpRequest, actor: Actor, issue: Issue) -> Done:
        self.submit(request, issue, ["status"])
        issue.refresh_from_db(fields=["status"])
        moved = {"task": issue.identifier, "status": issue.get_status_display()}
        return Done(_("%(task)s is now: %(status)s.") % moved)

    @row_action
    def comment(self, request: HttpRequest, actor: Actor, issue: Issue) -> None:
        body, files = typed(request, "body"), request.FILES.getlist("files")
        with attaching(actor, issue, files) as added:
            if added:
                body += "\n\nAttached: " + ", ".join(map(str, added))
            if body and issue.origin_kind == "chat" and issue.status == Status.BACKLOG:
                issue_update(actor=actor, issue=issue, status=Status.TODO, comment=body.strip())
            else:
                interrupts = "interrupt" in request.POST
                comment_add(actor=actor, issue=issue, body=body.strip(), interrupt=interrupts)

    @row_action
    def delete_comment(self, request: HttpRequest, actor: Actor, issue: Issue) -> None:
        comment = Comment.objects.filter(issue=issue).by_id(request.POST.get("comment"))
        comment_delete(actor=actor, comment=comment)

    @row_action
    def review(self, request: HttpRequest, actor: Actor, issue: Issue) -> Done:
        note = typed(request, "note")
        if "approve" in request.POST:
            issue_update(actor=actor, issue=issue, status=Status.DONE, comment=note or "Approved.")
            return Done(_("Approved."))
        if not note:
            raise Invalid(_("Say what should change."))
        changes: dict[str, Any] = {"status": Status.IN_PROGRESS}
        if not issue.is_under_review and (last := issue.runs.order_by("-created_at").first()):
            changes["assignee_agent_id"] = last.agent_id
        issue_update(actor=actor, issue=issue, comment=note, **changes)
        return Done(_("Sent back with your note."))

    @row_action
    def drop_cancelled_blockers(self, request: HttpRequest, actor: Actor, issue: Issue) -> Done:
        with writing(issue.company_id):
            kept = issue.blocked_by.exclude(status=Status.CANCELLED).values_list("pk", flat=True)
            issue_update(actor=actor, issue=issue, blocked_by_issue_ids=list(kept))
        return Done(_("It no longer waits for cancelled tasks."))
