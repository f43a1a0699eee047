"""Documents, files and links that tasks have produced."""

from typing import Any
from uuid import UUID

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db.models.functions import Left
from django.http import FileResponse, HttpRequest, HttpResponse
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _

from agents.issues.downloads import PICTURES, attachment_response
from agents.issues.models import Attachment, Document, DocumentRevision, WorkProduct
from agents.issues.services.attachments import attachment_delete
from agents.issues.services.comments import comment_add
from agents.issues.services.documents import document_delete, document_restore, document_save
from agents.issues.services.products import work_product_update
from companies.base.admin import Done, ServiceAdmin, row_action, row_view, typed
from companies.base.admin.display import admin_url
from companies.base.admin.views import whole_number
from companies.base.errors import Invalid
from companies.base.writes import writing
from companies.org.actor import Actor, Can
from paperclip_site.admin.tasks.on_task import OnTaskAdmin

PAGE = 24
LAST_PAGE = 200
KINDS: dict[str, Any] = {"documents": Document, "files": Attachment, "links": WorkProduct}


def recent(company_id: UUID | None, count: int, start: int = 0, kind: str = "") -> list[Any]:
    """The newest of all three kinds, or of one."""
    models = [KINDS[kind]] if kind in KINDS else KINDS.values()
    newest = [
        (row_id, model)
        for model in models
        for row_id in model.objects.filter(company_id=company_id)
        .order_by("-pk")
        .values_list("pk", flat=True)[: start + count]
    ]
    wanted = sorted(newest, key=lambda pair: pair[0], reverse=True)[start : start + count]
    found = []
    for model in models:
        rows = model.objects.filter(pk__in=[row_id for row_id, of in wanted if of is model])
        if model is Document:
            rows = rows.defer("body").annotate(opening=Left("body", 600))
        found += rows.select_related("issue").defer("issue__description")
    for row in found:
        row.kind, row.is_picture = (
            row._meta.model_name,
            getattr(row, "content_type", "") in PICTURES,
        )
    return sorted(found, key=lambda row: row.pk, reverse=True)


@admin.register(Document)
class DocumentAdmin(ServiceAdmin):
    change_needs = Can.WORK
    delete_needs = Can.MANAGE
    detail_template = "tasks/document.html"
    fields = ["title", "body"]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        if not self.has_view_permission(request):
            raise PermissionDenied
        number = min(max(whole_number(request, "p"), 1), LAST_PAGE)
        kind = request.GET.get("kind", "")
        rows = recent(self.company_id_of(request), PAGE + 1, (number - 1) * PAGE, kind)
        tabs = {"": _("All"), "documents": _("Documents"), "files": _("Files"), "links": _("Links")}
        context = {"rows": rows[:PAGE], "has_next": len(rows) > PAGE and number < LAST_PAGE}
        context |= {"number": number, "kind": kind, "tabs": tabs}
        return self.show(request, "tasks/gallery.html", _("Deliverables"), **context)

    def detail(self, request: HttpRequest, document: Document) -> dict[str, Any]:
        revisions = document.revisions.order_by("-revision_number")
        earlier = revisions.filter(revision_number=whole_number(request, "revision")).first()
        return {"revisions": revisions.defer("body")[:50], "earlier": earlier}

    def update(self, actor: Actor, row: Document, changes: dict[str, Any]) -> object:
        return document_save(
            actor=actor,
            issue=row.issue,
            key=row.key,
            base_revision_id=row.latest_revision_id,
            **{"body": row.body} | changes,
        )

    def remove(self, actor: Actor, row: Document) -> None:
        document_delete(actor=actor, document=row)

    @row_view
    def download(self, request: HttpRequest, document: Document) -> HttpResponse:
        saved_as = content_disposition_header(
            True, f"{document.issue.identifier}-{document.key}.md"
        )
        return HttpResponse(
            document.body, "text/markdown; charset=utf-8", headers={"Content-Disposition": saved_as}
        )

    @row_action
    def restore(self, request: HttpRequest, actor: Actor, document: Document) -> Done:
        revisions = DocumentRevision.objects.filter(document=document)
        revision = revisions.by_id(request.POST.get("revision"))
        document_restore(actor=actor, revision=revision)
        return Done(_("That revision is the latest again."), admin_url(document))


@admin.register(Attachment)
class AttachmentAdmin(OnTaskAdmin):
    listed_on = "admin:issues_document_changelist"
    delete_needs = Can.WORK

    def remove(self, actor: Actor, row: Attachment) -> None:
        attachment_delete(actor=actor, attachment=row)

    @row_view
    def download(self, request: HttpRequest, attachment: Attachment) -> FileResponse:
        return attachment_response(attachment)


@admin.register(WorkProduct)
class WorkProductAdmin(OnTaskAdmin):
    listed_on = "admin:issues_document_changelist"

    @row_action
    def review(self, request: HttpRequest, actor: Actor, product: WorkProduct) -> Done:
        states = WorkProduct.ReviewState
        state = states.APPROVED if "approve" in request.POST else states.CHANGES_REQUESTED
        note = typed(request, "note")
        if state == states.CHANGES_REQUESTED and not note:
            raise Invalid(_("Say what should change."))
        with writing(product.company_id):
            work_product_update(actor=actor, product=product, review_state=state)
            if note:
                comment_add(actor=actor, issue=product.issue, body=f"{product}: {note}")
        return Done(_("Your review is saved."))
