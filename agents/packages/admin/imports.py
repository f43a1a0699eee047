"""Past imports with what they still need, and the export."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext

from agents.packages import selectors
from agents.packages.admin.forms import ExportForm, runtime_choices
from agents.packages.admin.package_pages import PackagePages
from agents.packages.admin.sheet_pages import SheetPages, managed_company
from agents.packages.exporting.bundle import Selection
from agents.packages.exporting.company import company_export
from agents.packages.files.containers import to_zip
from agents.packages.importing import review
from agents.packages.importing.options import kinds_of
from agents.packages.importing.runtimes import Runtime
from agents.packages.models import Import
from agents.packages.services import import_resume, input_provide
from agents.packages.skill_fetching import skills_fetch_again
from agents.staff.models import Agent
from companies.base.admin import (
    Done,
    ServiceAdmin,
    actor_of,
    display,
    list_action,
    list_view,
    row_action,
)
from companies.base.admin.views import cleaned
from companies.base.errors import AgainstRule
from companies.base.models import as_uuid, url_key
from companies.org.actor import Actor, Can
from companies.vault.models import Secret


@admin.register(Import)
class ImportAdmin(PackagePages, SheetPages, ServiceAdmin):
    view_needs = Can.MANAGE
    detail_template = "packages/import.html"
    change_list_template = "packages/imports.html"
    list_display = ["name", "contents", "author_name", "when"]
    list_leaves_out = ["warnings", "paused_agent_ids", "paused_routine_ids", "unstarted_issue_ids"]
    ordering = ["-created_at"]
    fields = ["name"]
    empty_message = gettext_lazy(
        "Bring in a whole company or a team from a package, or tasks from a spreadsheet."
    )

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        """Someone who has no company yet may import their first."""
        is_founding = obj is None and actor_of(request).can(Can.OWN, None)
        return is_founding or super().has_view_permission(request, obj)

    @admin.display(description=gettext_lazy("contents"))
    def contents(self, record: Import) -> str:
        return ", ".join(review.counted(record.counts))

    @admin.display(description=gettext_lazy("when"))
    def when(self, record: Import) -> str:
        return display.ago(record.created_at)

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return super().changelist_view(request, self._lacking(request))

    def _lacking(self, request: HttpRequest) -> dict[str, Any]:
        company_id = self.company_id_of(request)
        if not (company_id and self.allows(request, Can.MANAGE)):
            return {}
        return {
            "needs": selectors.needed_inputs(company_id),
            "secrets": Secret.objects.filter(company_id=company_id).order_by("name"),
            "unfetched": selectors.unfetched_skills(company_id),
        }

    def detail(self, request: HttpRequest, record: Import) -> dict[str, Any]:
        agents = selectors.paused_agents(record)
        hires = Agent.objects.filter(company=record.company_id, status="pending_approval")
        return self._lacking(request) | {
            "counts": review.counted(record.counts),
            "paused_agents": len(agents),
            "paused_routines": len(selectors.paused_routines(record)),
            "without_runtime": sum(Runtime.of(agent).is_unset for agent in agents),
            "runtimes": runtime_choices(actor_of(request)),
            "awaiting_approval": hires.count() if "agents" in record.counts else 0,
        }

    @row_action
    def resume(self, request: HttpRequest, actor: Actor, record: Import) -> Done:
        runtime = request.POST.get("runtime", "")
        if not runtime and any(Runtime.of(a).is_unset for a in selectors.paused_agents(record)):
            raise AgainstRule(_("Choose what the agents run on first."))
        count = import_resume(actor=actor, record=record, runtime=runtime)
        told = ngettext("%(count)s agent was resumed.", "%(count)s agents were resumed.", count)
        return Done(told % {"count": count} if count else _("The work is handed over."))

    @list_action
    def provide(self, request: HttpRequest, actor: Actor) -> Done:
        input_provide(
            actor=actor,
            company_id=managed_company(request).pk,
            name=request.POST.get("name", ""),
            value=request.POST.get("value", "").replace("\0", "").strip(),
            secret_id=as_uuid(request.POST.get("secret")),
        )
        return Done(_("Saved."))

    @list_action
    def fetch(self, request: HttpRequest, actor: Actor) -> Done:
        skills_fetch_again(actor=actor, company_id=managed_company(request).pk)
        return Done(_("The skills are being fetched."))

    @list_view
    def export(self, request: HttpRequest) -> HttpResponse:
        managed_company(request)
        return self.show(request, "packages/export.html", _("Export"), form=ExportForm())

    @list_action
    def download(self, request: HttpRequest, actor: Actor) -> Any:
        company, form = managed_company(request), ExportForm(request.POST)
        selection = Selection(kinds_of(cleaned(form)["parts"]))
        export = company_export(actor=actor, company=company, selection=selection)
        if "check" in request.POST:
            return self.show(request, "packages/export.html", _("Export"), form=form, export=export)
        name = content_disposition_header(True, f"{url_key(company.name, export.root)}.zip")
        archive = to_zip(export.tree, export.root)
        return HttpResponse(archive, "application/zip", headers={"Content-Disposition": name})
