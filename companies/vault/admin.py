from typing import Any

from django import forms
from django.contrib import admin
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from companies.base.admin import ServiceAdmin, ServiceForm
from companies.base.admin.display import ago
from companies.org.actor import Actor, Can
from companies.vault import services
from companies.vault.models import Secret


class WriteOnly(forms.Textarea):
    """A secret may span lines, and is never sent back to the browser."""

    def format_value(self, value: Any) -> None:
        return None


class SecretForm(ServiceForm):
    value = forms.CharField(
        label=_("Value"),
        max_length=65_536,
        widget=WriteOnly(
            {"rows": 2, "class": "code", "autocomplete": "off", "spellcheck": "false"}
        ),
        help_text=_("It is stored encrypted, and nobody can read it here again."),
    )

    def prepare(self) -> None:
        if not self.is_new:
            value = self.fields["value"]
            value.required, value.label = False, gettext("New value")
            value.help_text = gettext("Leave this empty to keep the value that it has.")


@admin.register(Secret)
class SecretAdmin(ServiceAdmin):
    view_needs = add_needs = change_needs = delete_needs = Can.MANAGE
    form = SecretForm
    raw_fields = ("value",)
    add_label = _("New secret")
    empty_message = _("Keep keys and passwords here. They are hidden in every page and log.")
    fields = ["name", "value", "description"]
    list_display = ["name", "about", "latest_version", "updated"]
    search_fields = ordering = ["name"]

    @admin.display(description=_("description"), empty_value="")
    def about(self, secret: Secret) -> str:
        return secret.description[:200]

    @admin.display(description=_("updated"))
    def updated(self, secret: Secret) -> str:
        return ago(secret.updated_at)

    def create(self, actor: Actor, company_id: Any, values: dict[str, Any]) -> Secret:
        return services.secret_create(actor=actor, company_id=company_id, **values)

    def update(self, actor: Actor, row: Secret, changes: dict[str, Any]) -> None:
        if value := changes.pop("value", ""):
            services.secret_rotate(actor=actor, secret=row, value=value)
        services.secret_update(actor=actor, secret=row, **changes)

    def remove(self, actor: Actor, row: Secret) -> None:
        services.secret_delete(actor=actor, secret=row)
