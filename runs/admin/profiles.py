from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from agents.staff.models import RuntimeProfile
from agents.staff.services.profiles import profile_create, profile_delete, profile_update
from companies.base.admin import actor_of, list_view
from companies.base.admin.display import pill
from companies.org.actor import Actor, Can
from runs.adapters.registry import ADAPTERS, catalogue
from runs.admin.config_form import ConfigAdmin, setup_warnings


@admin.register(RuntimeProfile)
class ProfileAdmin(ConfigAdmin):
    add_label = _("New profile")
    empty_message = _(
        "A profile is what agents run on, such as “Claude Code, Sonnet”. Add the first."
    )
    own_fields = [("name", "description")]
    change_list_template = "staff/profiles.html"
    list_display = ["name", "runtime", "agent_count", "readiness"]
    ordering = ["name"]

    def allows(self, request: HttpRequest, can: Can | None, row: Any = None) -> bool:
        """Profiles belong to the installation, and hold its commands."""
        return actor_of(request).is_operator

    def get_queryset(self, request: HttpRequest) -> Any:
        return super().get_queryset(request).annotate(agent_count=Count("agents"))

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        return {"name": self.adapter_for(request, None).label}

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **options: Any) -> Any:
        if db_field.name == "description":
            hint = gettext("What managers should choose it for")
            return db_field.formfield(widget=forms.TextInput({"placeholder": hint}))
        return super().formfield_for_dbfield(db_field, request, **options)

    def offer(self, rows: Any) -> Any:
        return rows.order_by("name").defer("adapter_config")

    @admin.display(description=_("runtime"))
    def runtime(self, profile: RuntimeProfile) -> str:
        return getattr(ADAPTERS.get(profile.adapter_type), "label", profile.adapter_type)

    @admin.display(description=_("agents"))
    def agent_count(self, profile: Any) -> int:
        return profile.agent_count

    @admin.display(description=_("status"))
    def readiness(self, profile: RuntimeProfile) -> str:
        adapter = ADAPTERS.get(profile.adapter_type)
        if adapter is None or setup_warnings(adapter, profile.adapter_config):
            return pill(gettext("Something is missing"), "amber")
        return pill(gettext("Nothing is missing"), "green")

    def create(self, actor: Actor, company_id: Any, values: dict[str, Any]) -> RuntimeProfile:
        return profile_create(actor=actor, **values)

    def update(self, actor: Actor, row: RuntimeProfile, changes: dict[str, Any]) -> object:
        return profile_update(actor=actor, profile=row, **changes)

    def remove(self, actor: Actor, row: RuntimeProfile) -> None:
        profile_delete(actor=actor, profile=row)

    @list_view
    def runtimes(self, request: HttpRequest) -> HttpResponse:
        every = catalogue()
        groups = [
            (_("Could not be loaded"), [each for each in every if each.error]),
            (_("Installed on this machine"), [each for each in every if each.path]),
            (
                _("Nothing to install"),
                [each for each in every if each.is_present and not each.program],
            ),
            (_("Not installed"), [each for each in every if each.program and not each.path]),
        ]
        shown = [(heading, listings) for heading, listings in groups if listings]
        return self.show(request, "runs/runtimes.html", gettext("Runtimes"), groups=shown)
