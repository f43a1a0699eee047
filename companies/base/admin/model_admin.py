from collections.abc import Callable
from typing import Any, ClassVar
from uuid import UUID

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db import models
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect, JsonResponse
from django.urls import URLPattern, path, reverse
from django.utils.text import capfirst
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from unfold.admin import ModelAdmin

from companies.base.admin.display import admin_url
from companies.base.admin.filters import LeanChangeList, NextPagePaginator
from companies.base.admin.forms import ServiceForm
from companies.base.admin.routing import marked_urls, visible_row
from companies.base.admin.scope import actor_of, current_company, switch_company
from companies.base.admin.views import cleaned, list_view, page, whole_number
from companies.base.admin.widgets import MOST_OPTIONS, DayInput, ManyPicker, MomentInput, Picker
from companies.base.errors import DomainError
from companies.base.models import CompanyRecord, id_in
from companies.org.actor import Actor, Can
from companies.org.models import Company, User
from companies.vault.concealment import conceal


class ServiceAdmin(ModelAdmin):
    """Subclasses name the permission for each verb, and give `create`, `update` and `remove`."""

    form = ServiceForm
    view_needs: ClassVar[Can] = Can.VIEW_AS_PERSON
    add_needs: ClassVar[Can | None] = None
    change_needs: ClassVar[Can | None] = None
    delete_needs: ClassVar[Can | None] = None
    # Form fields that carry secrets. All others have known secret values removed.
    raw_fields: ClassVar[tuple[str, ...]] = ()
    # With this, a row's own address shows this page, and its form moves to `edit/`.
    detail_template: ClassVar[str] = ""
    add_label: ClassVar[Any] = ""
    save_new_label: ClassVar[Any] = ""
    empty_message: ClassVar[Any] = ""
    # Large columns that the list does not show, and so does not load.
    list_leaves_out: ClassVar[list[str]] = []

    list_per_page = 50
    list_max_show_all = 0
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER
    compressed_fields = False
    warn_unsaved_form = True
    formfield_overrides = {
        models.DateField: {"widget": DayInput},
        models.DateTimeField: {"form_class": forms.DateTimeField, "widget": MomentInput},
        models.TextField: {"widget": forms.Textarea({"rows": 4})},
    }

    def create(self, actor: Actor, company_id: Any, values: dict[str, Any]) -> Any:
        raise PermissionDenied

    def update(self, actor: Actor, row: Any, changes: dict[str, Any]) -> object:
        raise PermissionDenied

    def remove(self, actor: Actor, row: Any) -> None:
        raise PermissionDenied

    def detail(self, request: HttpRequest, row: Any) -> dict[str, Any]:
        """What `detail_template` needs besides the row."""
        return {}

    def offer(self, rows: Any) -> Any:
        """Those of these rows that other pages' drop-downs should offer, in order."""
        return rows.order_by(*self.ordering or ["-pk"])

    # Permissions and scope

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
        actor = actor_of(request)
        if issubclass(self.model, CompanyRecord) and len(actor.roles) > 1:
            rows = self.model.objects.visible_to(actor).filter(pk=id_in(object_id))
            if company_id := rows.values_list("company_id", flat=True).first():
                switch_company(request, company_id)
        return super().get_object(request, object_id, from_field)

    def _get_obj_does_not_exist_redirect(self, *args: Any) -> HttpResponse:
        raise Http404

    def get_field_queryset(self, db: Any, db_field: Any, request: HttpRequest) -> Any:
        """What a drop-down accepts: only rows of the current company."""
        target, company_id = db_field.related_model, self.company_id_of(request)
        if issubclass(target, CompanyRecord):
            return target.objects.filter(company_id=company_id)
        if target is User:
            members = User.objects.filter(memberships__company_id=id_in(company_id))
            return members.order_by("username")
        return target.objects.visible_to(actor_of(request))

    # Pages

    def url_name(self, view: str) -> str:
        return f"{self.opts.app_label}_{self.opts.model_name}_{view}"

    def get_urls(self) -> list[URLPattern]:
        edit = self.admin_site.admin_view(self.edit_view)
        own = [path("<object_id>/edit/", edit, name=self.url_name("edit")), *marked_urls(self)]
        return own + super().get_urls()

    def show(self, request: Any, template: str, title: object, **context: Any) -> HttpResponse:
        return page(request, template, title, opts=self.opts, model_admin=self, **context)

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        title = {"title": capfirst(self.opts.verbose_name_plural)}
        return super().changelist_view(request, title | (extra_context or {}))

    def get_changelist(self, request: HttpRequest, **options: Any) -> Any:
        return LeanChangeList

    def get_paginator(self, request: HttpRequest, queryset: Any, per_page: int, **_: Any) -> Any:
        return NextPagePaginator(queryset, per_page, max(whole_number(request, "p"), 1))

    def change_view(self, request: Any, object_id: str, *args: Any, **options: Any) -> HttpResponse:
        if not self.detail_template or request.method == "POST":
            return super().change_view(request, object_id, *args, **options)
        row = visible_row(self, request, object_id)
        context = {self.opts.model_name: row, "original": row} | self.detail(request, row)
        return self.show(request, self.detail_template, str(row), **context)

    def history_view(self, request: HttpRequest, object_id: str, **options: Any) -> HttpResponse:
        row = visible_row(self, request, object_id)
        trail = reverse("admin:activity_activity_changelist")
        return HttpResponseRedirect(f"{trail}?entity_id={row.pk}")

    @list_view
    def options(self, request: HttpRequest) -> HttpResponse:
        """What a drop-down's search box finds."""
        term = request.GET.get("q", "").replace("\0", "")[:200]
        rows, _has_duplicates = self.get_search_results(request, self.get_queryset(request), term)
        found = [{"id": row.pk, "text": str(row)} for row in self.offer(rows)[:MOST_OPTIONS]]
        return JsonResponse({"options": found})

    def list_url(self, view: str = "changelist") -> str:
        return reverse(f"admin:{self.url_name(view)}")

    # Forms

    def submit(self, request: Any, row: Any, fields: list[str]) -> Any:
        """Save some fields of the form from a button or dialog. With no row, make one."""
        actor_of(request).require(
            (self.change_needs if row else self.add_needs) or Can.OWN,
            self.company_id_of(request, row),
        )
        form = self.get_form(request, row, fields=fields)(request.POST, instance=row)
        cleaned(form)
        return self.save_form(request, form, change=row is not None)

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **options: Any) -> Any:
        if not db_field.is_relation or db_field.name in self.autocomplete_fields:
            return super().formfield_for_dbfield(db_field, request, **options)
        rows = self.get_field_queryset(None, db_field, request)
        if db_field.many_to_many:
            return db_field.formfield(**{"queryset": rows, "widget": ManyPicker} | options)
        single = {"queryset": rows, "widget": Picker, "empty_label": _("None")}
        return db_field.formfield(**single | options)

    def formfield_for_choice_field(self, db_field: Any, request: Any, **options: Any) -> Any:
        """A plain drop-down, so that it looks like those of related rows."""
        options.setdefault("widget", forms.Select)
        return super().formfield_for_choice_field(db_field, request, **options)

    def get_form(self, request: Any, obj: Any = None, change: bool = False, **options: Any) -> Any:
        form = super().get_form(request, obj, change, **options)
        form.refusal, form.request = getattr(request, "refusal", None), request
        return form

    def edit_view(self, request: HttpRequest, object_id: str) -> HttpResponse:
        if not self.has_change_permission(request, visible_row(self, request, object_id)):
            raise PermissionDenied
        return self.changeform_view(request, object_id)

    def changeform_view(self, request: Any, *args: Any, **options: Any) -> HttpResponse:
        try:
            return super().changeform_view(request, *args, **options)
        except DomainError as error:
            request.refusal = error  # shown on the form, with all that was typed
            return super().changeform_view(request, *args, **options)

    def render_change_form(self, request: Any, context: Any, *args: Any, **options: Any) -> Any:
        row = context["original"]
        context |= {"title": str(row) if row else self.add_label or context["title"]}
        context |= {
            "subtitle": None,
            "model_admin": self,
            "save_label": not row and self.save_new_label,
        }
        return super().render_change_form(request, context, *args, **options)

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

    def response_add(self, request: HttpRequest, obj: Any, *args: Any) -> HttpResponse:
        return self.response_change(request, obj)

    def response_change(self, request: HttpRequest, obj: Any) -> HttpResponse:
        self.message_user(request, _("Saved."), messages.SUCCESS)
        if self.detail_template or "_continue" in request.POST:
            return HttpResponseRedirect(admin_url(obj))
        return self.response_post_save_change(request, obj)

    # Deleting and bulk actions

    def delete_view(self, request: HttpRequest, *args: Any, **options: Any) -> HttpResponse:
        try:
            return super().delete_view(request, *args, **options)
        except DomainError as error:
            self.message_user(request, str(error), messages.ERROR)
            return HttpResponseRedirect(request.path)

    def get_deleted_objects(self, rows: Any, request: HttpRequest) -> tuple[Any, ...]:
        """The service decides what may go; listing all that would follow could take minutes."""
        return [str(row) for row in rows], {}, set(), []

    def delete_model(self, request: HttpRequest, obj: Any) -> None:
        self.remove(actor_of(request), obj)

    def get_actions(self, request: HttpRequest) -> dict[str, Any]:
        actions = super().get_actions(request)
        actions.pop("delete_selected", None)
        return actions

    def for_each(self, request: Any, rows: Any, act: Callable[[Actor, Any], object]) -> None:
        """A bulk action on at most one page of rows. One refusal does not stop the rest."""
        count = 0
        for row in list(rows[: self.list_per_page]):
            try:
                act(actor_of(request), row)
                count += 1
            except DomainError as error:
                self.message_user(request, f"{row}: {error}", messages.ERROR)
        if count:
            told = ngettext("%(count)s was changed.", "%(count)s were changed.", count)
            self.message_user(request, told % {"count": count}, messages.SUCCESS)

    def construct_change_message(self, *args: Any) -> None:
        """The audit trail has it."""

    log_addition = log_change = log_deletions = construct_change_message
