from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from agents.issues.models import Label
from agents.issues.services.labels import label_create, label_delete, label_update
from companies.base.admin import ServiceAdmin
from companies.org.actor import Actor, Can


@admin.register(Label)
class LabelAdmin(ServiceAdmin):
    add_needs = change_needs = delete_needs = Can.WORK
    add_label = _("New label")
    empty_message = _("Labels sort tasks in your own way, such as “Customer” or “Legal”.")
    fields = ["name", "color"]
    list_display = ["label"]
    search_fields = ordering = ["name"]

    @admin.display(description=_("name"))
    def label(self, label: Label) -> str:
        return format_html('<span class="dot" style="--tone:{}"></span> {}', label.color, label)

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **options: Any) -> Any:
        if db_field.name == "color":
            return db_field.formfield(widget=forms.ColorInput, initial="#5355d6")
        return super().formfield_for_dbfield(db_field, request, **options)

    def create(self, actor: Actor, company_id: Any, values: dict[str, Any]) -> Label:
        return label_create(actor=actor, company_id=company_id, **values)

    def update(self, actor: Actor, row: Label, changes: dict[str, Any]) -> Label:
        return label_update(actor=actor, label=row, **changes)

    def remove(self, actor: Actor, row: Label) -> None:
        label_delete(actor=actor, label=row)
