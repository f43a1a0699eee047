from typing import Any

from django import forms
from django.contrib import admin
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from agents.issues.models import Issue
from companies.base.admin import ServiceForm
from companies.base.admin.forms import renamed


class TaskForm(ServiceForm):
    def prepare(self) -> None:
        if agent := self.fields.get("assignee_agent"):
            agent.empty_label = _("No agent")  # type: ignore[attr-defined]
        if description := self.fields.get("description"):
            description.widget.attrs["placeholder"] = _(
                "What does done look like? Add the facts and links it needs."
            )
        for name in self.fields.keys() & {"parent", "blocked_by"}:
            others: Any = self.fields[name]
            others.queryset = others.queryset.exclude(pk=self.instance.pk)
        if self.is_new:
            self.initial.setdefault("status", Issue.Status.TODO)
            for name in self.fields.keys() & {"status", "priority"}:
                self.fields[name].required = False

    def values(self) -> dict[str, Any]:
        values = renamed(super().values(), labels="label_ids", blocked_by="blocked_by_issue_ids")
        return {name: value for name, value in values.items() if value or not self.is_new}


class NewTaskForm(TaskForm):
    needs_review = forms.BooleanField(
        label=_("I review it before it counts as done"), required=False
    )

    def values(self) -> dict[str, Any]:
        values = super().values()
        if values.pop("needs_review", False):
            me = {"type": "user", "userId": str(self.request.user.pk)}
            values["execution_policy"] = {"stages": [{"type": "review", "participants": [me]}]}
        return values


class StatusFilter(admin.SimpleListFilter):
    title, parameter_name = _("status"), "status"

    def lookups(self, request: Any, model_admin: Any) -> list[Any]:
        return [("open", pgettext_lazy("not finished", "Open")), *Issue.Status.choices]

    def queryset(self, request: Any, queryset: Any) -> Any:
        if self.value() == "open":
            return queryset.filter(status__in=[Issue.Status.BACKLOG, *Issue.ACTIVE])
        return queryset.filter(status=self.value()) if self.value() else queryset
