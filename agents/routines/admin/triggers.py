import re
from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.admin.utils import flatten
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect
from django.urls import URLPattern, path
from django.utils.decorators import method_decorator
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST

from agents.routines.admin import schedule_form
from agents.routines.models import Routine, Trigger, Watch
from agents.routines.phrases import Plan, Repeat
from agents.routines.services import files, schedules, triggers, webhooks
from companies.base.admin import Done, ServiceAdmin, ServiceForm, actor_of, display, row_action
from companies.base.admin.routing import visible_row
from companies.base.api.wire import Json
from companies.org.actor import Actor, Can

Kind = Trigger.Kind
_LAYOUTS: dict[str, list[Any]] = {
    Kind.SCHEDULE: schedule_form.LAYOUT,
    Kind.WEBHOOK: ["label", "signing_mode"],
    Kind.API: ["label"],
    Kind.FILE: ["folder", ("patterns", "ignored"), "depth", "agent_writes"],
}
_SYMBOLS = {"schedule": "schedule", "webhook": "webhook", "api": "api", "file": "folder_open"}


def in_words(trigger: Trigger) -> str:
    if trigger.kind == Kind.SCHEDULE:
        return str(Plan.of(trigger.cron_expression))
    if trigger.kind == Kind.FILE:
        return _("When a file arrives or changes in %(path)s") % {"path": trigger.folder}
    return _("When %(name)s calls") % {"name": trigger.label or _("another service")}


def described(trigger: Trigger) -> Json:
    shown: Json = {"trigger": trigger, "words": in_words(trigger), "icon": _SYMBOLS[trigger.kind]}
    if trigger.kind == Kind.SCHEDULE:
        shown["outlook"] = schedule_form.outlook(schedules.schedule_of(trigger))
    elif trigger.kind == Kind.WEBHOOK:
        shown["url"] = webhooks.webhook_url(trigger)
    elif trigger.kind == Kind.FILE:
        shown["held"] = Watch.objects.filter(trigger=trigger).values_list("held", flat=True).first()
    return shown


class PatternsField(forms.CharField):
    def prepare_value(self, value: Any) -> str:
        return ", ".join(value) if isinstance(value, list) else value

    def to_python(self, value: Any) -> Any:
        """“.pdf” is taken to mean “*.pdf”."""
        words = [each.strip() for each in re.split("[,;]", self.prepare_value(value) or "")]
        if len(words) > 50 or any(len(each) > 200 or "\0" in each for each in words):
            raise forms.ValidationError(_("Give at most 50 patterns, each of 200 characters."))
        return [f"*{each}" if re.fullmatch(r"\.\w+", each) else each for each in words if each]


class TriggerForm(ServiceForm):
    folder = forms.CharField(
        label=gettext_lazy("Folder to watch"),
        max_length=1000,
        help_text=gettext_lazy(
            "Its full path on the machine that Paperclip runs on. Files that are there now start "
            "nothing."
        ),
    )
    patterns = PatternsField(
        label=gettext_lazy("Only these files"),
        required=False,
        help_text=gettext_lazy("Such as *.pdf, invoices/*.csv. Empty is every file."),
    )
    ignored = PatternsField(
        label=gettext_lazy("But not these"),
        required=False,
        help_text=gettext_lazy("Hidden and temporary files, node_modules and dist never count."),
    )
    depth = forms.IntegerField(
        label=gettext_lazy("Levels of sub-folders to look into"), min_value=0, max_value=20
    )
    signing_mode = forms.ChoiceField(
        label=gettext_lazy("How the caller proves who it is"), choices=Trigger.Signing
    )
    agent_writes = forms.ChoiceField(
        label=gettext_lazy("The agent may"),
        choices=Trigger.Writes,
        help_text=gettext_lazy(
            "If it may write anywhere, files that change while it works are taken for its own: "
            "they are listed on the routine's page, and start no task by themselves."
        ),
    )

    def prepare(self) -> None:
        trigger = self.instance
        self.kind = trigger.kind or self.request.GET["kind"]
        shown = flatten(_LAYOUTS[self.kind])
        self.fields = {name: field for name, field in self.fields.items() if name in shown}
        if self.kind == Kind.SCHEDULE:
            plan = Plan(Repeat.DAILY) if self.is_new else Plan.of(trigger.cron_expression)
            schedule_form.add_schedule_fields(self, plan)
            self.initial["timezone"] = trigger.timezone or self.fields["timezone"].initial
        elif self.is_new:
            self.initial.update(triggers.SETTINGS[self.kind])

    def clean(self) -> dict[str, Any] | None:
        if self.kind != Kind.SCHEDULE:
            return super().clean()
        self.schedule = schedule_form.picked_schedule(self)
        if self.refusal:
            self.add_error(None, str(self.refusal))
        return self.cleaned_data

    def values(self) -> dict[str, Any]:
        if self.kind == Kind.SCHEDULE and self.schedule:
            return {"cron_expression": self.schedule.cron, "timezone": self.schedule.zone}
        return super().values()


@admin.register(Trigger)
class TriggerAdmin(ServiceAdmin):
    """Triggers are listed on their routine's page. Adding takes `?routine=` and `&kind=`."""

    form = TriggerForm
    view_needs = add_needs = change_needs = Can.WORK
    change_form_template = "routines/form.html"

    def _kind(self, request: HttpRequest, trigger: Trigger | None) -> str:
        if (kind := trigger.kind if trigger else request.GET.get("kind")) not in _LAYOUTS:
            raise Http404
        return str(kind)

    def _routine(self, request: HttpRequest) -> Routine:
        return Routine.objects.visible_to(actor_of(request)).by_id(request.GET.get("routine"))

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        return [(None, {"fields": _LAYOUTS[self._kind(request, obj)]})]

    def get_form(self, request: Any, obj: Any = None, change: bool = False, **options: Any) -> Any:
        return super().get_form(request, obj, change, **schedule_form.own_fields(options))

    def render_change_form(self, request: Any, context: Any, *args: Any, **options: Any) -> Any:
        trigger = context["original"]
        response = super().render_change_form(request, context, *args, **options)
        response.context_data |= {
            "title": Kind(self._kind(request, trigger)).label,
            "routine": trigger.routine if trigger else self._routine(request),
        }
        return response

    def save_form(self, request: HttpRequest, form: Any, change: bool) -> Any:
        if change:
            return super().save_form(request, form, change)
        return triggers.trigger_create(
            actor=actor_of(request), routine=self._routine(request), kind=form.kind, **form.values()
        )

    def update(self, actor: Actor, row: Trigger, changes: dict[str, Any]) -> Trigger:
        return triggers.trigger_update(actor=actor, trigger=row, **changes)

    def response_add(self, request: HttpRequest, obj: Any, *args: Any) -> HttpResponse:
        if obj.secret and obj.signing_mode != Trigger.Signing.NONE:
            return self._show_secret(request, obj)
        return self.response_change(request, obj)

    def response_change(self, request: HttpRequest, obj: Any) -> HttpResponse:
        return HttpResponseRedirect(display.admin_url(obj.routine))

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return redirect("admin:routines_routine_changelist")

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(self.rotate)
        return [
            path("<object_id>/rotate/", view, name=self.url_name("rotate")),
            *super().get_urls(),
        ]

    @method_decorator(require_POST)
    def rotate(self, request: HttpRequest, object_id: str) -> HttpResponse:
        """The secret is in this reply alone: a message for the next page would be stored."""
        trigger = visible_row(self, request, object_id)
        if trigger.kind != Kind.WEBHOOK:
            raise Http404
        trigger = triggers.trigger_rotate_secret(actor=actor_of(request), trigger=trigger)
        return self._show_secret(request, trigger)

    def _show_secret(self, request: HttpRequest, trigger: Trigger) -> HttpResponse:
        context = {"trigger": trigger, "routine": trigger.routine}
        url = webhooks.webhook_url(trigger)
        return self.show(request, "routines/secret.html", _("Webhook"), url=url, **context)

    @row_action
    def switch(self, request: HttpRequest, actor: Actor, trigger: Trigger) -> None:
        triggers.trigger_update(actor=actor, trigger=trigger, enabled="on" in request.POST)

    @row_action
    def discard(self, request: HttpRequest, actor: Actor, trigger: Trigger) -> None:
        triggers.trigger_delete(actor=actor, trigger=trigger)

    @row_action
    def start_held(self, request: HttpRequest, actor: Actor, trigger: Trigger) -> Done:
        files.held_files_start(actor=actor, trigger=trigger)
        return Done(_("The agent will work on those files."))
