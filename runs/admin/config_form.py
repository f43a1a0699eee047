"""A form for any runtime's settings, made from the fields that its adapter declares."""

import os
import shutil
from contextlib import suppress
from typing import Any, ClassVar
from uuid import UUID

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.html import format_html_join
from django.utils.translation import gettext as _
from rest_framework import serializers

from companies.base.admin import ServiceAdmin, ServiceForm, actor_of, list_action
from companies.base.admin.routing import visible_row
from companies.base.admin.settings_fields import (
    BindingField,
    BindingsField,
    WordsField,
    check_no_half_mask,
    shown,
)
from companies.base.admin.widgets import JoinedHiddenInput
from companies.base.api.bodies import Text
from companies.base.api.wire import Json
from companies.base.errors import DomainError
from companies.org.actor import Actor
from companies.vault.bindings import Binding
from runs.adapters.base import Adapter, Failure
from runs.adapters.registry import ADAPTERS
from runs.engine.checkouts import operator_folder
from runs.engine.setup_check import check_setup, models_of

PREFIX = "config_"
UNREMEMBERED = {"autocomplete": "off", "spellcheck": "false"}  # a browser would keep a typed key
EMPTY: tuple[Any, ...] = (None, "", [], {})
SHORT = (serializers.IntegerField, serializers.BooleanField, serializers.ChoiceField)
EVERYDAY = (
    *("file", "provider", "model", "command", "args", "url", "apiBaseUrl", "apiKey", "authToken"),
    *("tools", "askFirst", "cwd", "env"),
)


class TicksField(forms.MultipleChoiceField):
    """Some of a few choices. Ticking none is a choice too, unlike leaving the setting out."""

    hidden_widget = JoinedHiddenInput

    def __init__(self, usual: Any, **options: Any) -> None:
        super().__init__(widget=forms.CheckboxSelectMultiple({"class": "choices"}), **options)
        self._usual = usual

    def written(self, value: Any) -> Any:
        return self._usual if value is None else value


def _field(key: str, declared: Any, adapter: Adapter, company_id: UUID | None) -> forms.Field:
    field = _bare_field(declared, company_id)
    field.help_text = f"{declared.help_text or ''} {field.help_text}".strip()
    field.widget.attrs |= {
        "model": {"list": "models", "autocomplete": "off"},
        "command": {"placeholder": adapter.program},
    }.get(key, {})
    return field


def _bare_field(declared: Any, company_id: UUID | None) -> forms.Field:
    common: dict[str, Any] = {"label": declared.label, "required": False}
    child = getattr(declared, "child", None)
    match declared:
        case Binding():
            return BindingField(company_id, widget=forms.TextInput(UNREMEMBERED), **common)
        case serializers.DictField() if isinstance(child, Binding):
            return BindingsField(company_id, **common)
        case serializers.ListField() if isinstance(child, serializers.ChoiceField):
            return TicksField(declared.get_initial(), choices=child.choices.items(), **common)
        case serializers.ListField() if isinstance(child, serializers.CharField):
            return WordsField(**common)
        case serializers.BooleanField():
            answers = [("", _("As usual")), (True, _("Yes")), (False, _("No"))]
            return forms.NullBooleanField(widget=forms.Select(choices=answers), **common)
        case serializers.IntegerField():
            least, most = declared.min_value, declared.max_value
            return forms.IntegerField(min_value=least, max_value=most, **common)
        case serializers.ChoiceField():
            return forms.ChoiceField(
                choices=[("", _("As usual")), *declared.choices.items()], **common
            )
        case Text():
            return forms.CharField(widget=forms.Textarea({"rows": 2}), **common)
        case serializers.CharField():
            return forms.CharField(**common)
    return forms.JSONField(
        widget=forms.Textarea({"rows": 2, "class": "code"}), help_text="JSON", **common
    )


def _first_problem(detail: Any) -> str:
    if isinstance(detail, list):
        return _first_problem(detail[0])
    if not isinstance(detail, dict):
        return str(detail)
    part, problem = next(iter(detail.items()))
    is_named = isinstance(part, str) and part != "non_field_errors"
    return f"{part}: {_first_problem(problem)}" if is_named else _first_problem(problem)


class ConfigForm(ServiceForm):
    adapter: ClassVar[Adapter]

    def prepare(self) -> None:
        is_same = self.instance.adapter_type == self.adapter.name
        self.stored: Json = self.instance.adapter_config if is_same else {}
        self._visible = shown(getattr(self.instance, "company_id", None), self.stored)
        for name, field in self.fields.items():
            if name.startswith(PREFIX):
                value = self._visible.get(name.removeprefix(PREFIX))
                self.initial[name] = field.written(value) if hasattr(field, "written") else value

    def _edits(self) -> Json:
        names = [name for name in self.changed_data if name.startswith(PREFIX)]
        return {name: self.cleaned_data[name] for name in names if name in self.cleaned_data}

    def clean(self) -> dict[str, Any] | None:
        """The service checks the same rules, but could not say which box is wrong."""
        declared = self.adapter.config().fields
        for name, value in self._edits().items():
            try:
                check_no_half_mask(value)
                if value not in EMPTY:
                    declared[name.removeprefix(PREFIX)].run_validation(value)
            except forms.ValidationError as error:
                self.add_error(name, error)
            except serializers.ValidationError as error:
                self.add_error(name, _first_problem(error.detail))
        return super().clean()

    def config(self) -> Json:
        """What is stored, with the edits. The service puts back what a mask stands for."""
        config = dict(self.stored)
        for name, value in self._edits().items():
            config[name.removeprefix(PREFIX)] = value
            if value in EMPTY and not isinstance(self.fields[name], TicksField):
                del config[name.removeprefix(PREFIX)]
        return config

    def values(self) -> dict[str, Any]:
        values = {k: v for k, v in super().values().items() if not k.startswith(PREFIX)}
        if self.is_new or self._edits() or self.instance.adapter_type != self.adapter.name:
            values |= {"adapter_type": self.adapter.name, "adapter_config": self.config()}
        return values


def folder_warnings(folders: list[str]) -> list[str]:
    warnings = []
    for folder in filter(None, folders):
        try:
            operator_folder(folder)
        except Failure as failure:
            warnings.append(failure.message)
    return warnings


def setup_warnings(adapter: Adapter, config: Json) -> list[str]:
    """What can be seen to be wrong without starting anything."""
    folder = config.get("cwd") or ""
    warnings = folder_warnings([folder, *(config.get("writablePaths") or [])])
    command = os.path.expanduser(config.get("command") or adapter.program)
    if command and not shutil.which(os.path.join(folder, command) if "/" in command else command):
        missing = _("The command %(name)s was not found. Install it, or give its full path.")
        warnings.append(f"{missing % {'name': command}} {adapter.install_hint}".strip())
    elif not command and adapter.name == "process":
        warnings.append(_("Give the command to run."))
    return warnings


def _model_options(adapter: Adapter, trial: dict[str, Any]) -> HttpResponse:
    """Half-filled settings cannot be tried, and get the usual models."""
    models = list(adapter.models)
    if trial["company_id"]:
        with suppress(DomainError):
            models = models_of(**trial)
    return HttpResponse(format_html_join("", '<option value="{}">', zip(models)))


class ConfigAdmin(ServiceAdmin):
    """Edits `adapter_type` and `adapter_config`. `?runtime=` chooses the form."""

    change_form_template = "runs/config_form.html"
    raw_fields = ("adapter_config",)
    own_fields: ClassVar[list[Any]] = []

    def adapter_for(self, request: HttpRequest, row: Any) -> Adapter:
        name = request.GET.get("runtime") or getattr(row, "adapter_type", "")
        return ADAPTERS.get(name) or next(iter(ADAPTERS.values()))

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return actor_of(request).is_operator

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        declared = self.adapter_for(request, obj).config().fields
        everyday = [PREFIX + key for key in EVERYDAY if key in declared]
        others = {PREFIX + key: field for key, field in declared.items() if key not in EVERYDAY}
        short = [name for name, field in others.items() if isinstance(field, SHORT)]
        advanced: list[Any] = [name for name in others if name not in short]
        advanced += [tuple(short[at : at + 2]) for at in range(0, len(short), 2)]
        return [
            (None, {"fields": [*self.own_fields, *everyday]}),
            (_("Advanced"), {"fields": advanced, "classes": ["collapse"]}),
        ]

    def get_form(self, request: Any, obj: Any = None, change: bool = False, **options: Any) -> Any:
        adapter, company_id = self.adapter_for(request, obj), getattr(obj, "company_id", None)
        fields = {
            PREFIX + key: _field(key, declared, adapter, company_id)
            for key, declared in adapter.config().fields.items()
        }
        form = type("RuntimeForm", (ConfigForm,), {"adapter": adapter, **fields})
        return super().get_form(request, obj, change, **options | {"form": form})

    def render_change_form(self, request: Any, context: Any, *args: Any, **options: Any) -> Any:
        row = context["original"]
        adapter = self.adapter_for(request, row)
        query = f"?runtime={adapter.name}&id={row.pk if row else ''}"
        context |= {"adapter": adapter, "adapters": ADAPTERS.values()}
        context |= {"check_url": self.list_url("check_settings") + query}
        context |= {"has_model": PREFIX + "model" in context["adminform"].form.fields}
        return super().render_change_form(request, context, *args, **options)

    def inherited(self, row: Any, adapter: Adapter, config: Json) -> Json:
        """The settings that a run would get, given these as the row's own."""
        return config

    @list_action
    def check_settings(self, request: HttpRequest, actor: Actor) -> HttpResponse:
        """Warnings as the person types and, for the Test button, a real trial."""
        actor.require_operator(_("runtime profiles"))
        row = visible_row(self, request, request.GET["id"]) if request.GET.get("id") else None
        form = self.get_form(request, row)(request.POST, instance=row)
        problems = [
            f"{form.fields[name].label}: {errors[0]}"
            for name, errors in form.errors.items()
            if name.startswith(PREFIX)
        ]
        company_id, steps = self.company_id_of(request), []
        config = self.inherited(row, form.adapter, form.config())
        trial: dict[str, Any] = {
            "actor": actor,
            "company_id": company_id,
            "adapter_type": form.adapter.name,
            "config": config,
            "stored": self.inherited(row, form.adapter, form.stored),
        }
        if "models" in request.GET:
            return _model_options(form.adapter, trial)
        if problems or "test" not in request.POST:
            problems += setup_warnings(form.adapter, config)
        elif company_id is None:
            problems = [_("Set up a company first. The test runs as part of one.")]
        else:
            try:
                steps = check_setup(**trial)
            except DomainError as error:
                problems = [str(error)]
        return render(request, "runs/setup_steps.html", {"problems": problems, "steps": steps})

    def save_form(self, request: HttpRequest, form: Any, change: bool) -> Any:
        row = super().save_form(request, form, change)
        for warning in setup_warnings(
            form.adapter, self.inherited(row, form.adapter, form.config())
        ):
            self.message_user(request, warning, "warning")
        return row
