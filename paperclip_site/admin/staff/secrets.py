from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.utils.html import format_html, format_html_join
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from agents.staff.selectors import employed
from companies.base.admin import ServiceAdmin, ServiceForm
from companies.base.admin.display import admin_url, ago
from companies.base.admin.settings_fields import SECRET
from companies.org.actor import Actor, Can
from companies.planning.models import Project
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


def users_of(secret: Secret) -> list[Any]:
    """The agents and projects that are handed it. Their settings are encrypted, so each is read."""
    agents = employed(secret.company_id).only("name", "adapter_config").order_by("name")
    projects = Project.objects.filter(company_id=secret.company_id).only("name", "env")
    settings: list[Any] = [(each, each.adapter_config) for each in agents]
    settings += [(each, each.env) for each in projects.order_by("name")]
    return [row for row, stored in settings if str(secret.pk) in str(stored).lower()]


@admin.register(Secret)
class SecretAdmin(ServiceAdmin):
    view_needs = add_needs = change_needs = delete_needs = Can.MANAGE
    form = SecretForm
    raw_fields = ("value",)
    add_label = _("New secret")
    empty_message = _("Keep keys and passwords here. They are hidden in every page and log.")
    list_display = ["name", "about", "updated"]
    readonly_fields = ["used_by"]
    search_fields = ordering = ["name"]
    delete_confirmation_template = "staff/delete_secret.html"

    def get_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["name", "value", "description", *(self.readonly_fields if obj else [])]

    def render_delete_form(self, request: HttpRequest, context: dict[str, Any]) -> HttpResponse:
        return super().render_delete_form(request, context | {"users": users_of(context["object"])})

    @admin.display(description=_("used by"))
    def used_by(self, secret: Secret) -> str:
        links = ((admin_url(row), row) for row in users_of(secret))
        return format_html_join(", ", '<a class="link" href="{}">{}</a>', links) or format_html(
            gettext(
                "Nothing yet. The operator hands it out by writing {line} "
                "among the variables of an agent or a project."
            ),
            line=format_html("<code>NAME={}{}</code>", SECRET, secret.name),
        )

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
