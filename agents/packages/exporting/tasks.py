"""Labels, and tasks with all that is on them."""

import hashlib
from collections import defaultdict
from pathlib import PurePosixPath
from typing import Any
from uuid import UUID

from django.utils.translation import gettext as _

from agents.issues.models import Attachment, Comment, Document, Issue, WorkProduct
from agents.issues.services.stages import id_of
from agents.packages.exporting.bundle import Bundle, columns, said
from agents.packages.files.containers import BLOBS
from agents.packages.files.tree import MAX_FILES, unix_text
from agents.packages.format.package import Kind
from companies.base.api.wire import Json
from companies.base.errors import AgainstRule
from companies.base.models import id_in

_TASK = """status priority billing_code due_at created_at updated_at started_at completed_at
cancelled_at hidden_at"""
_PRODUCT = """type provider external_id title url summary status review_state health_status
is_primary metadata"""


def tasks_choose(bundle: Bundle) -> set[UUID]:
    """The ids of the tasks to export. The catalog is told of them, and of all that they link to."""
    ids = _chosen_ids(bundle) if Kind.TASK in bundle.selection.kinds else set()
    if len(ids) > MAX_FILES:
        problem = _(
            "A package holds up to %(count)s tasks. Leave the tasks out, choose some projects' "
            "tasks, or take a backup."
        )
        raise AgainstRule(problem % {"count": f"{MAX_FILES:,}"})
    blockers = Issue.blocked_by.through.objects.filter(from_issue_id__in=ids)
    linked = {
        *ids,
        *Issue.objects.filter(pk__in=ids).exclude(parent=None).values_list("parent", flat=True),
        *blockers.values_list("to_issue_id", flat=True),
        *(each.parent_issue_id for each in bundle.catalog.rows(Kind.ROUTINE).values()),
    }
    bundle.catalog.task_ids = set(filter(None, linked))
    return ids


def _chosen_ids(bundle: Bundle) -> set[UUID]:
    selection, catalog = bundle.selection, bundle.catalog
    if selection.files:
        return catalog.tasks_named([PurePosixPath(path).parent.name for path in selection.files])
    named, issues = selection.only.get(Kind.TASK, ()), Issue.objects.filter(company=bundle.company)
    if named or selection.tasks_of_projects:
        issues = issues.filter(project_id__in=chosen_project_ids(bundle))
    return {*issues.values_list("pk", flat=True)[: MAX_FILES + 1], *catalog.tasks_named(named)}


def chosen_project_ids(bundle: Bundle) -> set[UUID]:
    """The projects whose tasks and routines were asked for."""
    names = bundle.selection.tasks_of_projects
    return {each.pk for each in bundle.matching(Kind.PROJECT, names).values()} if names else set()


def tasks_export(bundle: Bundle, ids: set[UUID]) -> None:
    issues = {slug: row for slug, row in bundle.catalog.rows(Kind.TASK).items() if row.pk in ids}
    labels = sorted(bundle.chosen(Kind.LABEL).items())
    bundle.extension |= said({"labels": [columns(row, "name color") for _name, row in labels]})
    if not issues:
        return
    parts: dict[Any, dict[Any, list[Any]]] = defaultdict(lambda: defaultdict(list))
    for model in (Comment, Document, Attachment, WorkProduct):
        for row in model.objects.filter(issue_id__in=ids).order_by("created_at", "pk"):
            if not getattr(row, "deleted_at", None):
                parts[row.issue_id][model].append(row)
    labelled = Issue.labels.through.objects.filter(issue_id__in=ids)
    for issue_id, name in labelled.values_list("issue_id", "label__name"):
        parts[issue_id]["labels"].append(name)
    blocked = Issue.blocked_by.through.objects.filter(from_issue_id__in=ids)
    for issue_id, blocker_id in blocked.values_list("from_issue_id", "to_issue_id"):
        parts[issue_id]["blockers"].append(bundle.catalog.slug(Kind.TASK, blocker_id))
    for slug, issue in issues.items():
        _task(bundle, slug, issue, parts[issue.pk])
    blobs = sorted(path for path in bundle.tree if path.startswith(BLOBS))
    bundle.extension |= said({"blobs": [_blob(path, bundle.tree[path]) for path in blobs]})


def work_front(bundle: Bundle, row: Any) -> Json:
    return {
        "name": row.title,
        "assignee": bundle.catalog.slug(Kind.AGENT, row.assignee_agent_id),
        "project": bundle.catalog.slug(Kind.PROJECT, row.project_id),
    }


def _task(bundle: Bundle, slug: str, issue: Issue, parts: dict[Any, list[Any]]) -> None:
    catalog = bundle.catalog
    front, comments = work_front(bundle, issue), parts[Comment]
    identifier = catalog.kept(Kind.TASK, issue.pk).get("identifier") or issue.identifier
    attachments = (_attachment(bundle, each, comments) for each in parts[Attachment])
    settings = {"identifier": identifier} | columns(issue, _TASK)
    settings |= {
        "assignedToPerson": bool(issue.assignee_user_id) or None,
        "requestDepth": issue.request_depth or None,
        "goal": catalog.slug(Kind.GOAL, issue.goal_id),
        "parent": catalog.slug(Kind.TASK, issue.parent_id),
        "blockedBy": sorted(filter(None, parts["blockers"])),
        "labels": sorted(parts["labels"]),
        "stages": [_stage(bundle, each) for each in issue.stages],
        "comments": [_comment(bundle, each) for each in comments],
        "documents": [_document(bundle, slug, each) for each in parts[Document]],
        "attachments": list(filter(None, attachments)),
        "workProducts": [columns(each, _PRODUCT) for each in parts[WorkProduct]],
        **bundle.budgets(issue),
    }
    if issue.status == Issue.Status.IN_PROGRESS and not (
        front["assignee"] or issue.assignee_user_id
    ):
        settings["status"] = Issue.Status.TODO.value
    bundle.add(Kind.TASK, slug, issue, front, issue.description, settings)


def _stage(bundle: Bundle, stage: Json) -> Json:
    slugs = [bundle.catalog.slug(Kind.AGENT, id_in(id_of(who))) for who in stage["participants"]]
    agents = list(filter(None, slugs))
    return said({"type": stage["type"], "agents": agents, "person": None in slugs or None})


def _comment(bundle: Bundle, comment: Comment) -> Json:
    author = {"authorAgentSlug": bundle.catalog.slug(Kind.AGENT, comment.author_agent_id)}
    return columns(comment, "body author_type author_name created_at") | said(author)


def _document(bundle: Bundle, slug: str, document: Document) -> Json:
    key = bundle.safe_name(document.key)
    path = f"{Kind.TASK.section}/{slug}/documents/{key}.md"
    bundle.add_file(path, unix_text(document.body).encode())
    return {"key": key} | columns(document, "title format") | {"path": path}


def _attachment(bundle: Bundle, attachment: Attachment, comments: list[Comment]) -> Json | None:
    try:
        with attachment.file.open("rb") as file:
            stored = file.read()
    except FileNotFoundError:
        stored = b""
    content = bundle.concealer.in_bytes(stored)
    if not stored or (content != stored and b"\0" in stored):
        note = _("The attachment %(name)s is missing or holds a secret, and is left out.")
        bundle.warn(note % {"name": attachment})
        return None
    sha256 = hashlib.sha256(content).hexdigest()
    if BLOBS + sha256 not in bundle.tree:
        bundle.add_file(BLOBS + sha256, content)
    at = next((at for at, each in enumerate(comments) if each.pk == attachment.comment_id), None)
    facts = {"sha256": sha256, "byteSize": len(content), "commentIndex": at}
    return columns(attachment, "original_filename content_type") | said(facts)


def _blob(path: str, content: bytes) -> Json:
    sha256 = path.removeprefix(BLOBS)
    return {"sha256": sha256, "byteSize": len(content), "contentType": "application/octet-stream"}
