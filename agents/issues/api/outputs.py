"""Documents, attachments and work products."""

from django.http import FileResponse
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from agents.issues.api.shapes import (
    ATTACHMENT,
    DOCUMENT,
    REVISION,
    WORK_PRODUCT,
    with_content_path,
)
from agents.issues.downloads import attachment_response
from agents.issues.models import Attachment, Document, DocumentRevision, Issue, WorkProduct
from agents.issues.services import attachments, documents, products
from companies.base.api.bodies import (
    BLANKABLE,
    NULLABLE,
    OPTIONAL,
    Body,
    Choice,
    Flag,
    Id,
    Name,
    Object,
    Query,
    Text,
    page_of,
    page_offset,
    page_size,
)
from companies.base.api.routes import api, locator
from companies.base.api.wire import Json
from companies.org.actor import Actor, Can
from companies.org.models import Company


class DocumentBody(Body):
    format = Choice(["markdown"])
    body = Text(allow_blank=True)
    title = Name(**BLANKABLE)
    change_summary = Name(max_length=500, **BLANKABLE)
    base_revision_id = Id(**NULLABLE)


class DocumentQuery(Query):
    ignored = frozenset({"includeSystem"})


class RevisionPage(Query):
    limit = page_size(100, 100)
    offset = page_offset()


class Upload(Query):
    file = serializers.FileField(allow_empty_file=True)
    issue_comment_id = serializers.UUIDField(source="comment_id", **OPTIONAL)


class WorkProductBody(Body):
    ignored = frozenset({"projectId", "executionWorkspaceId", "runtimeServiceId", "createdByRunId"})

    type = Choice(WorkProduct.Type)
    provider = Name()
    title = Name(max_length=500)
    external_id = Name(**BLANKABLE)
    url = Name(max_length=2000, **BLANKABLE)
    summary = Text(20_000, **BLANKABLE)
    status = Choice(WorkProduct.Status, **OPTIONAL)
    review_state = Choice(WorkProduct.ReviewState, **OPTIONAL)
    health_status = Choice(WorkProduct.Health, **OPTIONAL)
    is_primary = Flag(**OPTIONAL)
    metadata = Object(**NULLABLE)


@locator("attachment")
def find_attachment(actor: Actor, text: str, query: Json) -> Attachment:
    return Attachment.objects.visible_to(actor).by_id(text)


@locator("product")
def find_work_product(actor: Actor, text: str, query: Json) -> WorkProduct:
    return WorkProduct.objects.visible_to(actor).by_id(text)


def _document(issue: Issue, document_key: str) -> Document:
    documents.check_key(document_key)
    return Document.objects.need(issue=issue, key=document_key)


@api.get("issues/<issue>/documents", query=DocumentQuery)
def list_documents(issue: Issue) -> list[Json]:
    """List an issue's documents, with their text."""
    return DOCUMENT.many(issue.documents.order_by("key"))


@api.get("issues/<issue>/documents/<document_key>")
def get_document(issue: Issue, document_key: str) -> Json:
    """Read a document's latest revision."""
    return DOCUMENT.one(_document(issue, document_key))


@api.put("issues/<issue>/documents/<document_key>", body=DocumentBody, needs=Can.WORK)
def put_document(actor: Actor, issue: Issue, document_key: str, body: Json) -> Json | Response:
    """Create a document, or revise it from the revision that baseRevisionId names."""
    del body["format"]
    document, is_new = documents.document_save(actor=actor, issue=issue, key=document_key, **body)
    return Response(DOCUMENT.one(document), 201) if is_new else DOCUMENT.one(document)


@api.delete("issues/<issue>/documents/<document_key>", needs=Can.MANAGE)
def delete_document(actor: Actor, issue: Issue, document_key: str) -> Json:
    """Delete a document with all its revisions."""
    documents.document_delete(actor=actor, document=_document(issue, document_key))
    return {"ok": True}


@api.get("issues/<issue>/documents/<document_key>/revisions", query=RevisionPage)
def list_document_revisions(issue: Issue, document_key: str, query: Json) -> list[Json]:
    """List a document's revisions, newest first."""
    revisions = _document(issue, document_key).revisions.order_by("-revision_number")
    return REVISION.many(revisions[page_of(query)])


@api.post("issues/<issue>/documents/<document_key>/revisions/<revision_id>/restore", needs=Can.WORK)
def restore_document(actor: Actor, issue: Issue, document_key: str, revision_id: str) -> Json:
    """Add a revision with an earlier one's text."""
    revisions = DocumentRevision.objects.filter(document=_document(issue, document_key))
    revision = revisions.by_id(revision_id)
    return DOCUMENT.one(documents.document_restore(actor=actor, revision=revision))


@api.post(
    "companies/<company>/issues/<issue>/attachments",
    body=Upload,
    parser=MultiPartParser,
    needs=Can.WORK,
    status=201,
)
def upload_attachment(actor: Actor, company: Company, issue: Issue, request: Request) -> Json:
    """Attach a file of up to 10 MiB, sent as the multipart field `file`."""
    if issue.company_id != company.pk:
        Issue.objects.none().need()
    upload = Upload.parse(dict(request.data.items()))
    attachment = attachments.attachment_add(actor=actor, issue=issue, **upload)
    return with_content_path(ATTACHMENT.one(attachment))


@api.get("issues/<issue>/attachments")
def list_attachments(issue: Issue) -> list[Json]:
    """List an issue's attachments, newest first."""
    rows = ATTACHMENT.many(issue.attachments.order_by("-created_at"))
    return [with_content_path(row) for row in rows]


@api.get("attachments/<attachment>/content")
def download_attachment(attachment: Attachment) -> FileResponse:
    """Download an attachment's bytes."""
    return attachment_response(attachment)


@api.delete("attachments/<attachment>", needs=Can.WORK)
def delete_attachment(actor: Actor, attachment: Attachment) -> Json:
    """Delete an attachment and its file."""
    attachments.attachment_delete(actor=actor, attachment=attachment)
    return {"ok": True}


@api.get("issues/<issue>/work-products")
def list_work_products(issue: Issue) -> list[Json]:
    """List an issue's work products, primary ones first."""
    return WORK_PRODUCT.many(issue.work_products.order_by("-is_primary", "-updated_at"))


@api.post("issues/<issue>/work-products", body=WorkProductBody, needs=Can.WORK, status=201)
def create_work_product(actor: Actor, issue: Issue, body: Json) -> Json:
    """Record something the work produced, such as a branch or a pull request."""
    return WORK_PRODUCT.one(products.work_product_create(actor=actor, issue=issue, **body))


@api.patch("work-products/<product>", body=WorkProductBody, needs=Can.WORK)
def update_work_product(actor: Actor, product: WorkProduct, body: Json) -> Json:
    """Change a work product."""
    return WORK_PRODUCT.one(products.work_product_update(actor=actor, product=product, **body))


@api.delete("work-products/<product>", needs=Can.WORK)
def delete_work_product(actor: Actor, product: WorkProduct) -> Json:
    """Delete a work product."""
    products.work_product_delete(actor=actor, product=product)
    return WORK_PRODUCT.one(product)
