"""Importing tasks from a CSV file."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _

from agents.packages.admin import progress
from agents.packages.admin.forms import SheetForm
from agents.packages.admin.package_pages import draft_id_of, finished, upload_limit
from agents.packages.files.tree import BadFile
from agents.packages.format.dates import AMBIGUOUS
from agents.packages.format.spreadsheet import MAX_BYTES, read_sheet
from agents.packages.importing.spreadsheet import sheet_import, sheet_plan
from agents.packages.sources import draft_create, draft_delete, draft_read
from companies.base.admin import Done, actor_of, current_company, list_action, list_view
from companies.base.admin.display import admin_url
from companies.base.admin.views import cleaned
from companies.base.errors import Invalid, Missing
from companies.org.actor import Actor, Can
from companies.org.models import Company

MOST_SHOWN = 100


def managed_company(request: Any) -> Company:
    if (company := current_company(request)) is None:
        raise Missing(_("Set up a company first."))
    actor_of(request).require(Can.MANAGE, company.pk)
    return company


class SheetPages:
    show: Any
    list_url: Any

    @list_view
    def spreadsheet(self, request: Any) -> HttpResponse:
        managed_company(request)
        return self.show(request, "packages/spreadsheet.html", _("Import tasks"), **upload_limit())

    @list_action
    def upload_sheet(self, request: Any, actor: Actor) -> Done:
        managed_company(request)
        if not (file := request.FILES.get("sheet")):
            raise Invalid(_("Choose a CSV file first."))
        content = file.read(MAX_BYTES + 1)
        try:
            read_sheet(file.name, content)
        except BadFile as error:
            if error.code != AMBIGUOUS:  # the preview asks about that
                raise
        draft = draft_create(actor=actor, tree={file.name: content})
        return Done(location=f"{self.list_url('preview_sheet')}?draft={draft.pk}")

    @list_view
    def preview_sheet(self, request: Any) -> HttpResponse:
        if record := finished(request):
            return redirect(admin_url(record))
        form = SheetForm(request.GET)
        context: dict[str, Any] = {"form": form, "draft": draft_id_of(request)}
        try:
            plan = sheet_plan(**_work(request, form))
        except (BadFile, Invalid) as error:
            context |= {"problem": str(error), "asks_order": error.code == AMBIGUOUS}
        else:
            context |= {"plan": plan, "lines": plan.lines[:MOST_SHOWN]}
        return self.show(request, "packages/preview_sheet.html", _("Import tasks"), **context)

    @list_action
    def apply_sheet(self, request: Any, actor: Actor) -> Done:
        draft_id = draft_id_of(request)
        if not (record := finished(request)):
            work = _work(request, SheetForm(request.POST))
            with progress.reporting(draft_id) as report:
                record = sheet_import(**work, record_id=draft_id, progress=report)
            draft_delete(actor=actor, draft_id=draft_id)
        return Done(location=admin_url(record))


def _work(request: Any, form: SheetForm) -> dict[str, Any]:
    actor, company, given = actor_of(request), managed_company(request), cleaned(form)
    name, content = draft_read(actor=actor, draft_id=draft_id_of(request)).popitem()
    return {
        "actor": actor,
        "company": company,
        "sheet": read_sheet(name, content, given["date_order"]),
        "skips_repeats": not given["keeps_repeats"],
    }
