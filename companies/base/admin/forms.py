from datetime import datetime
from typing import Any

from django import forms
from django.utils.translation import gettext as _

from companies.base.admin.widgets import JoinedHiddenInput
from companies.base.errors import DomainError


def unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n")


class ServiceForm(forms.ModelForm):
    """Knows what the page showed, so it saves only what was edited and catches a stale tab."""

    refusal: DomainError | None = None
    request: Any = None

    def __init__(self, data: Any = None, *args: Any, **options: Any) -> None:
        if data is not None:
            data = data.copy()
            for name, values in data.lists():
                data.setlist(name, [unix_lines(value) for value in values])
        super().__init__(data, *args, **options)
        self.is_new = self.instance._state.adding
        self.prepare()
        for name, field in self.fields.items():
            is_shown = data is None or self.add_initial_prefix(name) in data
            field.show_hidden_initial = is_shown and not self.is_new
            if isinstance(field, forms.ModelMultipleChoiceField):
                field.hidden_widget = JoinedHiddenInput

    def prepare(self) -> None:
        """Where a subclass adds fields and their initial values."""

    def get_initial_for_field(self, field: forms.Field, field_name: str) -> Any:
        """The stored value as it comes back from a browser when nobody has touched it."""
        value = super().get_initial_for_field(field, field_name)
        if isinstance(value, datetime):
            return value.replace(second=0, microsecond=0)
        if isinstance(value, str) and isinstance(field, forms.CharField):
            text = unix_lines(value).replace("\r", "\n")
            text = text if isinstance(field.widget, forms.Textarea) else text.replace("\n", " ")
            return text.strip() if field.strip else text
        return value

    def clean(self) -> dict[str, Any] | None:
        for name in self.changed_data:
            self._check_is_fresh(name)
        if error := self.refusal:
            self.add_error(error.field if error.field in self.fields else None, str(error))
        return super().clean()

    def _post_clean(self) -> None:
        """The service checks the row's rules, and the instance stays as it is stored."""

    def _check_is_fresh(self, name: str) -> None:
        field, bound = self.fields[name], self[name]
        if not field.show_hidden_initial:
            return
        shown = field.hidden_widget().value_from_datadict(
            self.data, self.files, bound.html_initial_name
        )
        if field.has_changed(bound.initial, shown) and field.has_changed(bound.initial, bound.data):
            message = _("Someone changed this after you opened the page. Reload to see their edit.")
            self.add_error(name, message)

    def values(self) -> dict[str, Any]:
        """The edited fields, or all for a new row, with related rows as ids."""
        names = self.cleaned_data if self.is_new else self.changed_data
        return with_ids(self, {name: self.cleaned_data[name] for name in names})


def with_ids(form: forms.BaseForm, given: dict[str, Any]) -> dict[str, Any]:
    values = {}
    for name, value in given.items():
        if isinstance(form.fields[name], forms.ModelMultipleChoiceField):
            values[name] = [row.pk for row in value]
        elif isinstance(form.fields[name], forms.ModelChoiceField):
            values[f"{name}_id"] = value and value.pk
        else:
            values[name] = value
    return values


def renamed(values: dict[str, Any], **names: str) -> dict[str, Any]:
    """Form fields under the names that their service gives them."""
    return {names.get(name, name): value for name, value in values.items()}
