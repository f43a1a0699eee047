import re
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Min
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.html import format_html_join
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext_lazy

from agents.routines import selectors, variables
from agents.routines.admin import schedule_form
from agents.routines.admin.triggers import described, in_words
from agents.routines.models import Firing, Routine, Trigger
from agents.routines.phrases import Plan
from agents.routines.services import firing, routines, triggers
from agents.staff.models import Agent
from companies.base.admin import (
    Done,
    ServiceAdmin,
    ServiceForm,
    display,
    list_view,
    picked,
    row_action,
)
from companies.base.admin.views import whole_number
from companies.base.api.wire import Json
from companies.base.errors import Invalid
from companies.base.writes import writing
from companies.org.actor import Actor, Can

HISTORY_PAGE = 25
_LINE = re.compile(rf"\s*({variables.NAME})\s*=(.*)")


class RoutineForm(ServiceForm):
    standard_values = forms.CharField(
        label=gettext_lazy("Standard values"),
        required=False,
        widget=forms.Textarea({"rows": 2, "placeholder": gettext_lazy("region = Europe")}),
        help_text=gettext_lazy(
            "One a line. They fill the blanks when nobody gives a value, and are a Python agent's "
            "input."
        ),
    )

    def prepare(self) -> None:
        self.initial["standard_values"] = "\n".join(
            f"{name} = {text}".strip() for name, text in self._shown_values().items()
        )
        if self.is_new:
            schedule_form.add_schedule_fields(self, Plan(""), optional=True)
        if "description" in self.fields:
            agent: Any = self.fields["assignee_agent"]
            agent.required, agent.empty_label = self.is_new, _("Choose an agent")
            self.fields["description"].help_text = _(
                "Here and in the title, {{date}} becomes the day's date, and a word of your own, "
                "such as {{region}}, is a blank to fill in."
            )

    def _shown_values(self) -> dict[str, str]:
        return {
            each["name"]: " ".join(variables.as_text(each["defaultValue"]).split())
            for each in self.instance.variables
        }

    def clean_standard_values(self) -> list[Json]:
        """A value that was not edited stays as it is stored, with its line breaks and its type."""
        known, shown = (
            {each["name"]: each for each in self.instance.variables},
            self._shown_values(),
        )
        found = []
        for line in filter(str.strip, self.cleaned_data["standard_values"].split("\n")):
            if not (match := _LINE.fullmatch(line)):
                raise forms.ValidationError(_("Write “%s” as: name = value") % line[:60])
            name, text = match[1], match[2].strip()
            edit = {} if shown.get(name) == text else {"defaultValue": text or None}
            found.append(known.get(name, {"name": name}) | edit)
        return found

    def clean(self) -> dict[str, Any] | None:
        if self.refusal and self.refusal.field == "variables":
            self.refusal.field = "standard_values"
        self.schedule = schedule_form.picked_schedule(self)
        return super().clean()

    def values(self) -> dict[str, Any]:
        values = {k: v for k, v in super().values().items() if k not in schedule_form.NAMES}
        if "standard_values" in values:
            values["variables"] = values.pop("standard_values")
        return values | ({"schedule": self.schedule} if self.schedule else {})


@admin.register(Routine)
class RoutineAdmin(ServiceAdmin):
    form = RoutineForm
    add_needs = change_needs = Can.WORK
    add_label = gettext_lazy("New routine")
    empty_message = gettext_lazy(
        "A routine gives an agent the same work again: on a schedule, when a file arrives, or when "
        "another service calls."
    )
    detail_template = "routines/routine.html"
    change_form_template = "routines/form.html"
    list_display = ["title", "agent", "when", "next_time", "state"]
    list_filter = ["status", picked("assignee_agent")]
    list_select_related = ["assignee_agent"]
    search_fields = ["title"]
    ordering = ["title"]

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        more = [
            "standard_values",
            ("action", "priority"),
            ("project", "goal"),
            "parent_issue",
            ("concurrency_policy", "catch_up_policy"),
        ]
        if obj and not self.has_change_permission(request, obj):
            return [(None, {"fields": ["title", "description", "assignee_agent"]})]
        is_open = obj or request.method == "POST"
        return [
            (None, {"fields": ["title", "description", "assignee_agent"]}),
            *([] if obj else [(_("When"), {"fields": schedule_form.LAYOUT})]),
            (_("More"), {"fields": more, "classes": [] if is_open else ["collapse"]}),
        ]

    def get_form(self, request: Any, obj: Any = None, change: bool = False, **options: Any) -> Any:
        return super().get_form(request, obj, change, **schedule_form.own_fields(options))

    def get_queryset(self, request: HttpRequest) -> Any:
        rows = super().get_queryset(request).prefetch_related("triggers")
        return rows.annotate(next_at=Min("triggers__next_run_at"))

    def create(self, actor: Actor, company_id: Any, values: dict[str, Any]) -> Routine:
        schedule = values.pop("schedule", None)
        with writing(company_id):
            routine = routines.routine_create(actor=actor, company_id=company_id, **values)
            if schedule:
                when = {"cron_expression": schedule.cron, "timezone": schedule.zone}
                triggers.trigger_create(
                    actor=actor, routine=routine, kind=Trigger.Kind.SCHEDULE, **when
                )
        return routine

    def update(self, actor: Actor, row: Routine, changes: dict[str, Any]) -> Routine:
        return routines.routine_update(actor=actor, routine=row, **changes)

    def detail(self, request: HttpRequest, routine: Routine) -> dict[str, Any]:
        skipped = whole_number(request, "skip")
        rows = list(
            selectors.history(routine).select_related("issue")[skipped:][: HISTORY_PAGE + 1]
        )
        for row in rows:
            row.status = row.outcome
        return {
            "triggers": [described(each) for each in routine.triggers.order_by("pk")],
            "firings": rows[:HISTORY_PAGE],
            "older": rows[HISTORY_PAGE:] and skipped + HISTORY_PAGE,
            "blanks": [
                each | {"text": variables.as_text(each["defaultValue"])}
                for each in routine.variables
            ],
            "author": routine.author_agent_id
            and Agent.objects.filter(pk=routine.author_agent_id).first(),
        }

    @admin.display(description=gettext_lazy("Agent"))
    def agent(self, routine: Routine) -> str:
        return display.who(routine.assignee_agent)

    @admin.display(description=gettext_lazy("When"))
    def when(self, routine: Routine) -> str:
        ways = [in_words(each) for each in routine.triggers.all() if each.enabled]
        return format_html_join("", "<div>{}</div>", zip(ways)) or _("By hand")

    @admin.display(description=pgettext_lazy("time", "Next"), ordering="next_at")
    def next_time(self, routine: Any) -> str:
        return display.ago(routine.next_at) if routine.status == Routine.Status.ACTIVE else ""

    @admin.display(description=gettext_lazy("Status"), ordering="status")
    def state(self, routine: Routine) -> str:
        return display.badge(routine)

    @list_view
    def preview(self, request: HttpRequest) -> HttpResponse:
        form = schedule_form.PreviewForm(request.GET)
        problems = [each[0] for each in form.errors.values()]
        context = {"problems": problems, "outlook": form.outlook}
        return render(request, "routines/preview.html", context)

    @row_action
    def run(self, request: HttpRequest, actor: Actor, routine: Routine) -> Done:
        names = [each["name"] for each in routine.variables]
        given = {name: request.POST.get(f"blank-{name}", "").replace("\0", "") for name in names}
        fired = firing.routine_run(actor=actor, routine=routine, variables=given)
        if fired.status not in selectors.BEGUN:
            return Done(_("The same work is still under way, so none was added."))
        if fired.status == Firing.Status.STARTED:
            return Done(_("%(name)s will run.") % {"name": routine.assignee_agent})
        return Done(_("%(task)s was made.") % {"task": fired.issue})

    @row_action
    def set_status(self, request: HttpRequest, actor: Actor, routine: Routine) -> None:
        if (status := request.POST.get("status")) not in Routine.Status.values:
            raise Invalid(_("Choose active, paused or archived."))
        routines.routine_update(actor=actor, routine=routine, status=status)

    @row_action
    def adopt(self, request: HttpRequest, actor: Actor, routine: Routine) -> Done:
        routines.routine_adopt(actor=actor, routine=routine)
        return Done(_("It is now your routine, and the agent can no longer change it."))
