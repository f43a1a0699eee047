"""Comments, documents, attachments and work products. What a task has already is not doubled."""

from collections import Counter
from collections.abc import Sequence
from datetime import timedelta

from django.core.files.uploadedfile import SimpleUploadedFile
from django.db.models import F

from agents.issues.models import Comment, Issue, Part
from agents.issues.search.index import index_text
from agents.issues.services.attachments import attachment_add
from agents.issues.services.documents import document_save
from agents.issues.services.products import work_product_create, work_product_update
from agents.packages.format.package import Kind
from agents.packages.importing.job import Job, blaming
from agents.packages.importing.planning import Action, Step
from companies.base.api.wire import Json
from companies.org.actor import ActorType


def parts_import(job: Job, steps: Sequence[Step]) -> None:
    threads = [_thread(job, step) for step in steps]
    new = [comment for thread in threads for comment in thread if comment._state.adding]
    Comment.objects.bulk_create(new)
    for comment in new:
        index_text(comment.issue, comment.pk, comment.body, is_new=True)
    commented = Issue.objects.filter(pk__in={comment.issue_id for comment in new})
    commented.update(parts=F("parts").bitor(Part.COMMENTS.value))
    for step, thread in zip(steps, threads, strict=True):
        with blaming(step.item):
            _documents(job, step)
            _attachments(job, step, thread)
            _products(job, step)


def _had(step: Step, relation: str) -> list:
    is_old = step.action is Action.UPDATE
    return list(getattr(step.row, relation).order_by("created_at", "pk")) if is_old else []


def _thread(job: Job, step: Step) -> list[Comment]:
    """The package's comments as rows. One that was deleted here since stays deleted."""
    had, thread = _had(step, "comments"), []
    for at, given in enumerate(step.item.values["comments"]):
        when = given["created_at"]
        same = (c for c in had if (c.created_at == when if when else c.body == given["body"]))
        if comment := next(same, None):
            had.remove(comment)
        else:
            comment = _comment(job, step.row, given)
            comment.created_at = when or step.row.created_at + timedelta(microseconds=at)
        thread.append(comment)
    return thread


def _comment(job: Job, issue: Issue, given: Json) -> Comment:
    agent = job.plan.find(Kind.AGENT, given["author_agent_slug"])
    return Comment(
        company_id=issue.company_id,
        issue=issue,
        body=given["body"],
        author_type=ActorType.AGENT if agent else given["author_type"],
        author_name=given["author_name"] or (agent.name if agent else "Imported"),
        author_agent=agent,
    )


def _documents(job: Job, step: Step) -> None:
    had = {document.key: document for document in _had(step, "documents")}
    for given in step.item.values["documents"]:
        old = had.get(given["key"])
        if not old or (old.title, old.body) != (given["title"], given["body"]):
            base = old.latest_revision_id if old else None
            document_save(actor=job.actor, issue=step.row, base_revision_id=base, **given)


def _attachments(job: Job, step: Step, thread: list[Comment]) -> None:
    had = Counter(each.sha256 for each in _had(step, "attachments"))
    for given in step.item.values["attachments"]:
        had[given["sha256"]] -= 1
        if had[given["sha256"]] >= 0:
            continue
        name = given["original_filename"].replace("\\", "/").rpartition("/")[2]
        file = SimpleUploadedFile(
            name if name.strip(".") else "file", given["content"], given["content_type"]
        )
        at = given["comment_index"]
        comment_id = thread[at].pk if at is not None and at < len(thread) else None
        job.attachments.append(
            attachment_add(actor=job.actor, issue=step.row, file=file, comment_id=comment_id)
        )


def _products(job: Job, step: Step) -> None:
    had = _had(step, "work_products")
    for given in step.item.values["work_products"]:
        same = (p for p in had if (p.type, p.title) == (given["type"], given["title"]))
        if product := next(same, None):
            had.remove(product)
            work_product_update(actor=job.actor, product=product, **given)
        else:
            work_product_create(actor=job.actor, issue=step.row, **given)
