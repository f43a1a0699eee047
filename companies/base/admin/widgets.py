"""Form controls that stay small however many rows there are to choose from."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.urls import reverse
from django.utils.html import format_html
from django.utils.translation import gettext as _

from companies.base.models import as_uuid

MOST_OPTIONS = 40


def offered(model: Any, rows: QuerySet[Any]) -> QuerySet[Any]:
    """Those of the rows that are worth choosing, in the order to show them."""
    model_admin: Any = admin.site._registry.get(model)
    return model_admin.offer(rows) if hasattr(model_admin, "offer") else rows


def first_options(rows: QuerySet[Any], chosen: list[Any]) -> tuple[list[Any], str]:
    """The first rows with the chosen ones, and the address that searches the rest, if any."""
    model = rows.model
    first = list(offered(model, rows)[: MOST_OPTIONS + 1])
    search = ""
    if len(first) > MOST_OPTIONS:
        if not getattr(admin.site._registry.get(model), "search_fields", None):
            return list(rows), ""
        search = reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_options")
        first.pop()
    if others := {as_uuid(each) for each in chosen} - {row.pk for row in first} - {None}:
        first = [*rows.filter(pk__in=others), *first]
    return first, search


class _Picking(forms.widgets.ChoiceWidget):
    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> Any:
        source: Any = self.choices
        rows, search = first_options(source.queryset, self.format_value(value) or [])
        blank = [] if source.field.empty_label is None else [("", source.field.empty_label)]
        self.choices = [*blank, *((row.pk, source.field.label_from_instance(row)) for row in rows)]
        control = super().render(name, value, attrs, renderer)
        self.choices = source
        if not (rows or blank):
            return format_html('<p class="muted">{}</p>', _("There are none yet."))
        if not search:
            return control
        return format_html(
            '<div class="picker"><input type="search" data-options="{}" data-name="{}" '
            'placeholder="{label}" aria-label="{label}" autocomplete="off">{}</div>',
            search,
            name,
            control,
            label=_("Search for more"),
        )


class Picker(_Picking, forms.Select):
    def use_required_attribute(self, initial: Any) -> bool:
        return False


class ManyPicker(_Picking, forms.CheckboxSelectMultiple):
    def __init__(self) -> None:
        super().__init__({"class": "choices"})


class JoinedHiddenInput(forms.HiddenInput):
    """A list of ids in one input, which is there even when the list is empty."""

    def format_value(self, value: Any) -> str:
        return ",".join(map(str, value or ()))

    def value_from_datadict(self, data: Any, files: Any, name: str) -> list[str]:
        return [each for each in data.get(name, "").split(",") if each]


class DayInput(forms.DateInput):
    input_type = "date"

    def __init__(self, attrs: Any = None) -> None:
        super().__init__(attrs, "%Y-%m-%d")


class MomentInput(forms.DateTimeInput):
    input_type = "datetime-local"

    def __init__(self, attrs: Any = None) -> None:
        super().__init__(attrs, "%Y-%m-%dT%H:%M")


class Cards(forms.RadioSelect):
    def __init__(self) -> None:
        super().__init__({"class": "cards"})


def explained(label: object, about: object) -> str:
    """A choice's label for `Cards`."""
    return format_html("<span>{}<small>{}</small></span>", label, about)
