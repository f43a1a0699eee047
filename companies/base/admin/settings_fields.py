"""Form fields for stored settings. Secrets are shown as a mask, which stands for what is stored."""

import shlex
from typing import Any
from uuid import UUID

from django import forms
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from companies.base.api.wire import Json
from companies.base.models import id_in
from companies.vault.bindings import is_reference, masked
from companies.vault.concealment import MASK, conceal
from companies.vault.models import Secret

SECRET = "secret:"


def shown(company_id: UUID | None, settings: Json) -> Json:
    return conceal(company_id, masked(settings))


def check_no_half_mask(value: Any) -> None:
    """A whole mask keeps its secret. One inside other text would be stored in place of it."""
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            check_no_half_mask(item)
    elif isinstance(value, str) and MASK in value and value != MASK:
        problem = _("Part of this is hidden as %(mask)s. Type the whole value again.")
        raise forms.ValidationError(problem % {"mask": MASK})


class WordsField(forms.CharField):
    """A list, written as a shell would read it."""

    def __init__(self, **options: Any) -> None:
        hint = gettext_lazy("Put spaces between them, and quotes around one that holds a space.")
        super().__init__(
            widget=forms.Textarea({"rows": 1, "class": "code"}), help_text=hint, **options
        )

    def written(self, value: Any) -> str:
        return shlex.join(value or [])

    def clean(self, value: Any) -> list[str]:
        try:
            return shlex.split(super().clean(value))
        except ValueError:
            raise forms.ValidationError(_("A quote is not closed.")) from None


class BindingField(forms.CharField):
    """Text, or `secret:Name` for one of the company's secrets."""

    def __init__(self, company_id: UUID | None, **options: Any) -> None:
        super().__init__(**options)
        self._secrets = Secret.objects.filter(company_id=id_in(company_id))
        self._references: dict[str, Json] = {}
        if company_id:
            hint = _("Write secret:Name to use a stored secret.")
            self.help_text = f"{self.help_text} {hint}"

    def written(self, value: Any) -> str:
        if not is_reference(value):
            return MASK if value is not None else ""
        secret = self._secrets.filter(pk=value["secretId"]).first()
        text = SECRET + (secret.name if secret else _("(deleted)"))
        self._references[text] = value
        return text

    def read(self, text: str) -> Any:
        if not text.startswith(SECRET) or text in self._references:
            return self._references.get(text, text)
        name = text.removeprefix(SECRET)
        if secret := self._secrets.filter(name=name).first():
            return {"type": "secret_ref", "secretId": str(secret.pk), "version": "latest"}
        raise forms.ValidationError(_("No secret here is named %(name)s.") % {"name": name})

    def clean(self, value: Any) -> Any:
        return self.read(super().clean(value))


class BindingsField(BindingField):
    """Environment variables or headers, one to a line."""

    def __init__(self, company_id: UUID | None, **options: Any) -> None:
        hint = _("One NAME=value to a line. Saved values are hidden: leave the mask to keep one.")
        widget = forms.Textarea({"rows": 2, "class": "code", "spellcheck": "false"})
        super().__init__(company_id, widget=widget, help_text=hint, **options)

    def written(self, value: Any) -> str:
        one = super().written
        return "\n".join(f"{name}={one(each)}" for name, each in (value or {}).items())

    def read(self, text: str) -> Json:
        bindings = {}
        for line in filter(str.strip, text.split("\n")):
            name, equals, value = line.partition("=")
            if not equals:
                raise forms.ValidationError(_("Write each line as NAME=value."))
            bindings[name.strip()] = super().read(value.strip())
        return bindings
