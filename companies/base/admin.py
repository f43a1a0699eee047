"""The base of every admin page: scoped to the person, and saving through the services."""

from typing import Any, ClassVar
from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db import models
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils.translation import gettext as _
from unfold.admin import ModelAdmin

from companies.base.errors import DomainError
from companies.base.models import CompanyRecord, id_in
from companies.org.actor import Actor, Can
from companies.org.credentials import person
from companies.org.models import Company, User
from companies.vault.concealment import conceal

COMPANY_KEY = "company"


def actor_of(request: Any) -> Actor:
    if not hasattr(request, "actor"):
        signed_in = request.user.is_authenticated and person(pk=request.user.pk)
        request.actor = signed_in or Actor.nobody()
    return request.actor


def current_company(request: Any) -> Company | None:
    """The company that the person last chose, or else their first."""
    if not hasattr(request, "company"):
        companies = Company.objects.visible_to(actor_of(request))
        chosen = companies.filter(pk=id_in(request.session.get(COMPANY_KEY))).first()
        in_use = companies.exclude(status=Company.Status.ARCHIVED)
        request.company = chosen or in_use.order_by("created_at").first() or companies.first()
    return request.company


def switch_company(request: Any, company_id: UUID) -> None:
    if getattr(current_company(request), "pk", None) != company_id:
        request.company = Company.objects.visible_to(actor_of(request)).need(pk=company_id)
        request.session[COMPANY_KEY] = str(company_id)


class ServiceForm(forms.ModelForm):
    """Knows what the page showed, so it saves only what was edited and catches a stale tab."""

    refusal: DomainError | None = None

    def __init__(self, data: Any = None, *args: Any, **options: Any) -> None:
        if data is not None:
            data = data.copy()
            for name, values in data.lists():
                data.setlist(name, [value.replace("\r\n", "\n") for value in values])
        super().__init__(data, *args, **options)
        self._is_new = self.instance._state.adding
        for name, field in self.fields.items():
            is_shown = data is None or self.add_initial_prefix(name) in data
            field.show_hidden_initial = is_shown and not self._is_new

    def clean(self) -> dict[str, Any] | None:
        for name in self.changed_data:
            self._check_is_fresh(name)
        if error := self.refusal:
            self.add_error(error.field if error.field in self.fields else None, str(error))
        return super().clean()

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
        values = {}
        for name in self.cleaned_data if self._is_new else self.changed_data:
            field, value = self.fields[name], self.cleaned_data[name]
            if isinstance(field, forms.ModelMultipleChoiceField):
                values[name] = [row.pk for row in value]
            elif isinstance(field, forms.ModelChoiceField):
                values[f"{name}_id"] = value and value.pk
            else:
                values[name] = value
        return values


class ServiceAdmin(ModelAdmin):
    """Subclasses name the permission for each verb, and give `create`, `update` and `remove`."""

    form = ServiceForm
    view_needs: ClassVar[Can] = Can.VIEW_AS_PERSON
    add_needs: ClassVar[Can | None] = None
    change_needs: ClassVar[Can | None] = None
    delete_needs: ClassVar[Can | None] = None
    # Form fields that carry secrets. All others have known secret values removed.
    raw_fields: ClassVar[tuple[str, ...]] = ()
    show_full_result_count = False

    def create(self, actor: Actor, company_id: Any, values: dict[str, Any]) -> Any:
        raise PermissionDenied

    def update(self, actor: Actor, row: Any, changes: dict[str, Any]) -> object:
        raise PermissionDenied

    def remove(self, actor: Actor, row: Any) -> None:
        raise PermissionDenied

    def company_id_of(self, request: HttpRequest, row: Any = None) -> UUID | None:
        if row is not None and not row._state.adding:
            return row.pk if isinstance(row, Company) else getattr(row, "company_id", None)
        return getattr(current_company(request), "pk", None)

    def allows(self, request: HttpRequest, can: Can | None, row: Any = None) -> bool:
        company_id = self.company_id_of(request, row)
        return bool(can and company_id and actor_of(request).can(can, company_id))

    def has_module_permission(self, request: HttpRequest) -> bool:
        return self.has_view_permission(request)

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.allows(request, self.view_needs, obj)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self.allows(request, self.add_needs)

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.allows(request, self.change_needs, obj)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.allows(request, self.delete_needs, obj)

    def get_queryset(self, request: HttpRequest) -> Any:
        rows = super().get_queryset(request).visible_to(actor_of(request))
        if issubclass(self.model, CompanyRecord):
            return rows.filter(company_id=self.company_id_of(request))
        return rows

    def get_object(self, request: HttpRequest, object_id: str, from_field: Any = None) -> Any:
        """A link may lead into any of the person's companies, which becomes the current one."""
        if issubclass(self.model, CompanyRecord):
            rows = self.model.objects.visible_to(actor_of(request)).filter(pk=id_in(object_id))
            if company_id := rows.values_list("company_id", flat=True).first():
                switch_company(request, company_id)
        return super().get_object(request, object_id, from_field)

    def get_field_queryset(self, db: Any, db_field: Any, request: HttpRequest) -> Any:
        """What a drop-down offers: only rows of the current company."""
        target, company_id = db_field.related_model, self.company_id_of(request)
        if issubclass(target, CompanyRecord):
            return target.objects.filter(company_id=company_id)
        if target is User:
            return User.objects.filter(memberships__company_id=id_in(company_id))
        return target.objects.visible_to(actor_of(request))

    def get_form(self, request: Any, obj: Any = None, change: bool = False, **options: Any) -> Any:
        form = super().get_form(request, obj, change, **options)
        form.refusal = getattr(request, "refusal", None)
        return form

    def changeform_view(self, request: Any, *args: Any, **options: Any) -> HttpResponse:
        try:
            return super().changeform_view(request, *args, **options)
        except DomainError as error:
            request.refusal = error  # shown on the form, with all that was typed
            return super().changeform_view(request, *args, **options)

    def delete_view(self, request: HttpRequest, *args: Any, **options: Any) -> HttpResponse:
        try:
            return super().delete_view(request, *args, **options)
        except DomainError as error:
            self.message_user(request, str(error), messages.ERROR)
            return HttpResponseRedirect(request.path)

    def save_form(self, request: HttpRequest, form: ServiceForm, change: bool) -> models.Model:
        values, company_id = form.values(), self.company_id_of(request, form.instance)
        raw = {name: values.pop(name) for name in self.raw_fields if name in values}
        values = conceal(company_id, values) | raw
        if not change:
            form.instance = self.create(actor_of(request), company_id, values)
        elif values:
            self.update(actor_of(request), form.instance, values)
        return form.instance

    def save_model(self, *args: Any) -> None:
        """The service has saved it."""

    def save_related(self, *args: Any) -> None:
        """The service has saved them."""

    def get_deleted_objects(self, rows: Any, request: HttpRequest) -> tuple[Any, ...]:
        """The service decides what may go; listing all that would follow could take minutes."""
        return [str(row) for row in rows], {}, set(), []

    def delete_model(self, request: HttpRequest, obj: Any) -> None:
        self.remove(actor_of(request), obj)

    def get_actions(self, request: HttpRequest) -> dict[str, Any]:
        actions = super().get_actions(request)
        actions.pop("delete_selected", None)
        return actions

    def log_addition(self, *args: Any) -> None:
        """The audit trail has it."""

    log_change = log_deletions = log_addition
