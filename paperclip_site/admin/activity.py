from collections.abc import Iterator
from tempfile import TemporaryFile
from typing import Any

from django.conf import settings
from django.contrib import admin, messages
from django.contrib.admin.options import IncorrectLookupParameters
from django.http import FileResponse, HttpRequest, HttpResponseBase
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.html import format_html
from django.utils.text import Truncator
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from agents.staff.models import Agent
from companies.activity.models import Activity
from companies.base.admin import ServiceAdmin, list_view
from companies.base.admin.widgets import first_options
from companies.base.api.wire import dumps
from companies.base.models import id_in
from companies.base.sheets import write_rows
from companies.org.actor import ActorType
from paperclip_site.admin import sentences

MOST_EXPORTED = 100_000


class ByFilter(admin.SimpleListFilter):
    title, parameter_name = _("by"), "by"

    def lookups(self, request: Any, model_admin: Any) -> Any:
        return ActorType.choices

    def queryset(self, request: Any, queryset: Any) -> Any:
        return queryset.filter(actor_type=self.value()) if self.value() else queryset


class AgentFilter(admin.SimpleListFilter):
    title, parameter_name = _("done by agent"), "agent"

    def lookups(self, request: Any, model_admin: Any) -> Any:
        agents = Agent.objects.filter(company_id=model_admin.company_id_of(request))
        options, self.search_url = first_options(agents, [self.value()])
        return [(str(agent.pk), str(agent)) for agent in options]

    def has_output(self) -> bool:
        return bool(self.lookup_choices or self.value())

    def queryset(self, request: Any, queryset: Any) -> Any:
        return queryset.filter(agent_id=id_in(self.value())) if self.value() else queryset


class AboutFilter(admin.SimpleListFilter):
    title, parameter_name = _("about"), "about"

    def lookups(self, request: Any, model_admin: Any) -> Any:
        return [
            ("issue", _("Tasks")),
            ("agent", _("Agents")),
            ("heartbeat_run", _("Runs")),
            ("project", _("Projects")),
            ("goal", _("Goals")),
            ("routine", _("Routines")),
            ("approval", _("Requests")),
            ("budget_policy", _("Budgets")),
            ("secret", _("Secrets")),
            ("member", _("Members")),
            ("company", _("The company")),
        ]

    def queryset(self, request: Any, queryset: Any) -> Any:
        return queryset.filter(entity_type=self.value()) if self.value() else queryset


class HistoryFilter(admin.SimpleListFilter):
    """Where a row's History button leads. It is shown only then."""

    title, parameter_name = _("history of"), "entity_id"

    def lookups(self, request: Any, model_admin: Any) -> Any:
        if not (wanted := self.value()):
            return []
        lines = model_admin.get_queryset(request).filter(entity_id=wanted)
        return [(wanted, lines.values_list("entity_name", flat=True).first() or "…")]

    def queryset(self, request: Any, queryset: Any) -> Any:
        return queryset.filter(entity_id=self.value())


class WhenFilter(admin.DateFieldListFilter):
    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.title = _("when")


@admin.register(Activity)
class ActivityAdmin(ServiceAdmin):
    change_list_template = "home/activity.html"
    empty_message = _("All that people and agents do is recorded here.")
    list_filter = [HistoryFilter, ByFilter, AgentFilter, AboutFilter, ("created_at", WhenFilter)]
    fields = readonly_fields = ["sentence", "created_at"]
    ordering = ["-created_at"]

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        changelist = super().get_changelist_instance(request)
        for row in changelist.result_list:
            row.sentence, row.aside = self.sentence(row), sentences.aside(row)
        return changelist

    @admin.display(description=_("what happened"))
    def sentence(self, row: Activity) -> str:
        wording, values = sentences.wording(row)
        what, address = Truncator(values["what"]).chars(160), sentences.address(row)
        values["who"] = format_html("<strong>{}</strong>", values["who"])
        values["what"] = format_html('<a href="{}">{}</a>', address, what) if address else what
        return format_html(wording, **values)

    @list_view
    def export(self, request: HttpRequest) -> HttpResponseBase:
        try:
            rows = self.get_changelist_instance(request).queryset
        except IncorrectLookupParameters:
            return redirect(self.list_url())
        if rows.order_by().values("pk")[MOST_EXPORTED:].exists():
            problem = gettext("That is more than %(most)s lines. Filter it, then export again.")
            messages.error(request, problem % {"most": f"{MOST_EXPORTED:,}"})
            return redirect(f"{self.list_url()}?{request.GET.urlencode()}")
        file = TemporaryFile(dir=settings.FILE_UPLOAD_TEMP_DIR)  # noqa: SIM115 (the response closes it)
        write_rows(file, _lines(rows))
        file.seek(0)
        return FileResponse(file, as_attachment=True, filename="activity.csv")


def _lines(rows: Any) -> Iterator[list[Any]]:
    yield ["time", "who", "kind of actor", "sentence", "more", "action", "kind", "id", "details"]
    for row in rows.iterator(2000):
        wording, values = sentences.wording(row)
        yield [
            timezone.localtime(row.created_at).isoformat(timespec="seconds"),
            row.actor_name,
            row.actor_type,
            wording.format(**values),
            sentences.aside(row),
            row.action,
            row.entity_type,
            row.entity_id,
            dumps(row.details).decode() if row.details else "",
        ]
