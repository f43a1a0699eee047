import json
from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from agents.approvals import review
from agents.approvals.api.approvals import MAX_NOTE
from agents.approvals.models import Approval
from agents.approvals.services import asking
from agents.approvals.services.deciding import approval_decide
from agents.budgets.amounts import MoneyField, format_money
from companies.base.admin import Done, ServiceAdmin, display, row_action
from companies.base.admin.forms import unix_lines
from companies.base.admin.views import cleaned
from companies.base.errors import Conflict, Invalid
from companies.org.actor import Actor
from companies.vault.bindings import masked
from companies.vault.concealment import conceal

Status = Approval.Status
MOST_SHOWN = 100
OUTCOMES = {
    Status.APPROVED: gettext_lazy("Approved: %(title)s"),
    Status.REJECTED: gettext_lazy("Rejected: %(title)s"),
    Status.REVISION_REQUESTED: gettext_lazy("Sent back: %(title)s"),
}


class NoteForm(forms.Form):
    note = forms.CharField(label=gettext_lazy("Note"), required=False, max_length=MAX_NOTE)


class DecisionForm(NoteForm):
    status = forms.ChoiceField(choices=OUTCOMES)
    version = forms.IntegerField(min_value=1)
    raise_by = MoneyField(label=gettext_lazy("Raise it by"), required=False)
    for_good = forms.BooleanField(required=False)


class ResubmitForm(forms.Form):
    amount_micros = MoneyField(label=gettext_lazy("Amount"), required=False)


def _given(form: forms.Form, approval: Approval) -> dict[str, Any]:
    values = cleaned(form)
    return values | conceal(approval.company_id, {"note": unix_lines(values["note"])})


class Stage(admin.SimpleListFilter):
    """With no choice made it shows what waits, which is what a reviewer comes for."""

    title, parameter_name = gettext_lazy("Status"), "status"

    def lookups(self, request: Any, model_admin: Any) -> list[tuple[str, Any]]:
        return list(Status.choices)

    def queryset(self, request: Any, queryset: Any) -> Any:
        return queryset.filter(status=self.value() or Status.PENDING).defer("payload")


@admin.register(Approval)
class ApprovalAdmin(ServiceAdmin):
    list_display = ["headline", "amount", "kind", "requester", "waiting"]
    list_filter = [Stage]
    search_fields = ["title", "requester_name"]
    fields = ["title"]
    detail_template = "money/request.html"
    change_list_template = "money/requests.html"
    empty_message = gettext_lazy("Nothing waits for a decision.")

    def get_ordering(self, request: HttpRequest) -> list[str]:
        return [
            "submitted_at" if request.GET.get("status", "pending") == "pending" else "-decided_at"
        ]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        stages = {"stages": Status.choices, "stage": request.GET.get("status", Status.PENDING)}
        return super().changelist_view(request, stages)

    @admin.display(description=gettext_lazy("request"), ordering="title")
    def headline(self, approval: Approval) -> str:
        return str(approval)

    @admin.display(description=gettext_lazy("Amount"), ordering="amount_micros")
    def amount(self, approval: Approval) -> str:
        if approval.amount_micros is None:
            return _("No limit") if approval.hire_id else ""
        money = format_money(approval.amount_micros)
        return _("%(amount)s a month") % {"amount": money} if approval.hire_id else money

    @admin.display(description=gettext_lazy("From"))
    def requester(self, approval: Approval) -> str:
        return display.who(approval.requester_name)

    @admin.display(description=gettext_lazy("Kind"))
    def kind(self, approval: Approval) -> str:
        return display.pill(approval.kind)

    @admin.display(description=gettext_lazy("Asked"), ordering="submitted_at")
    def waiting(self, approval: Approval) -> str:
        return display.ago(approval.submitted_at)

    def detail(self, request: HttpRequest, row: Approval) -> dict[str, Any]:
        settings = masked(row.hire.adapter_config) if row.hire else None
        return {
            "facts": review.facts(row),
            "earlier": row.earlier_versions.defer("payload").order_by("-version").first(),
            "settings": settings and json.dumps(settings, indent=2, ensure_ascii=False),
            "impacts": review.impacts(row),
            "record": review.track_record(row),
            "tasks": row.issues.order_by("number")[:MOST_SHOWN],
            "comments": list(row.comments.order_by("-created_at")[:MOST_SHOWN])[::-1],
        }

    @row_action
    def decide(self, request: HttpRequest, actor: Actor, approval: Approval) -> Done:
        given = _given(DecisionForm(request.POST), approval)
        if given["status"] != Status.APPROVED:
            given["raise_by"] = None
            if not given["note"]:
                raise Invalid(_("Write a reason in the note, so that the requester knows why."))
        elif "raise_by" in request.POST and given["raise_by"] is None:
            raise Invalid(_("Type how much to raise the budget by."))
        approval = approval_decide(actor=actor, approval=approval, **given)
        if approval.decided_by_user_id != actor.user_id:
            message = _("%(name)s decided this just before you, and that decision stands.")
            raise Conflict(message % {"name": approval.decided_by_user})
        queue = "" if "stay" in request.POST else reverse("admin:approvals_approval_changelist")
        return Done(OUTCOMES[given["status"]] % {"title": approval}, queue)

    @row_action
    def comment(self, request: HttpRequest, actor: Actor, approval: Approval) -> None:
        if not (body := _given(NoteForm(request.POST), approval)["note"]):
            raise Invalid(_("Write a comment first."))
        asking.approval_comment(actor=actor, approval=approval, body=body)

    @row_action
    def withdraw(self, request: HttpRequest, actor: Actor, approval: Approval) -> Done:
        asking.approval_withdraw(actor=actor, approval=approval)
        return Done(_("Withdrawn."), display.admin_url(approval))

    @row_action
    def resubmit(self, request: HttpRequest, actor: Actor, approval: Approval) -> Done:
        micros = cleaned(ResubmitForm(request.POST))["amount_micros"]
        asking.approval_resubmit(actor=actor, approval=approval, amount_micros=micros)
        return Done(_("Resubmitted."), display.admin_url(approval))
