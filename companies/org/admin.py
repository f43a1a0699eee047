from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth import login
from django.contrib.auth.forms import UserCreationForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import URLPattern, path, reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters

from companies.base.admin import Done, ServiceAdmin, ServiceForm, actor_of, display, row_action
from companies.base.admin.scope import COMPANY_KEY
from companies.base.errors import DomainError
from companies.base.models import id_in
from companies.org import members
from companies.org.actor import Actor, Can, Role
from companies.org.amounts import MoneyField, format_money
from companies.org.models import Invitation, Member, User

ROLE_HELP = gettext_lazy(
    "Owners do everything. Managers run agents and tasks and decide requests. Budget reviewers "
    "set budgets and decide requests. Viewers only read."
)


class SeatForm(ServiceForm):
    role = forms.ChoiceField(
        label=gettext_lazy("Role"), choices=Role, initial=Role.REVIEWER, help_text=ROLE_HELP
    )
    approval_limit_micros = MoneyField(
        label=gettext_lazy("May approve up to"),
        required=False,
        help_text=gettext_lazy("For one request or one rise of a budget. Empty is any amount."),
    )


class MemberForm(SeatForm):
    is_operator = forms.BooleanField(
        label=gettext_lazy("Operator of this installation"),
        required=False,
        help_text=User._meta.get_field("is_operator").help_text,
    )

    def prepare(self) -> None:
        self.initial["is_operator"] = self.instance.user.is_operator
        self.fields["is_operator"].disabled = not actor_of(self.request).is_operator


@admin.register(Member)
class MemberAdmin(ServiceAdmin):
    form = MemberForm
    change_needs = delete_needs = Can.OWN
    list_display = ["person", "role", "limit"]
    list_select_related = ["user"]
    ordering = ["created_at"]
    change_list_template = "money/members.html"

    def get_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        if self.has_change_permission(request, obj):
            return ["role", "approval_limit_micros", "is_operator"]
        return ["role", "limit"]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        waiting = Invitation.objects.filter(company_id=id_in(self.company_id_of(request)))
        invitations = waiting.order_by("-created_at")[:100] if self.allows(request, Can.OWN) else []
        return super().changelist_view(request, {"invitations": invitations})

    @admin.display(description=gettext_lazy("Person"))
    def person(self, member: Member) -> str:
        return display.who(member.user)

    @admin.display(description=gettext_lazy("May approve up to"))
    def limit(self, member: Member) -> str:
        if member.role == Role.VIEWER:
            return _("Nothing")
        most = member.approval_limit_micros
        return _("Any amount") if most is None else format_money(most)

    def update(self, actor: Actor, row: Member, changes: dict[str, Any]) -> Member:
        return members.member_update(actor=actor, member=row, **changes)

    def remove(self, actor: Actor, row: Member) -> None:
        members.member_remove(actor=actor, member=row)


class JoinForm(UserCreationForm):
    class Meta:
        model = User
        fields = ["first_name", "username"]
        labels = {"first_name": gettext_lazy("Your name")}
        help_texts = {"username": gettext_lazy("You sign in with this.")}


@admin.register(Invitation)
class InvitationAdmin(ServiceAdmin):
    form = SeatForm
    view_needs = add_needs = Can.OWN
    fields = ["name", "role", "approval_limit_micros"]
    add_label = gettext_lazy("Invite a person")

    def get_urls(self) -> list[URLPattern]:
        accept = path("accept/<token>", accept_invitation, name=self.url_name("accept"))
        return [accept, *super().get_urls()]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return redirect("admin:org_member_changelist")

    def change_view(self, request: Any, *args: Any, **options: Any) -> HttpResponse:
        return redirect("admin:org_member_changelist")

    def create(self, actor: Actor, company_id: Any, values: dict[str, Any]) -> Invitation:
        made: Any
        made, link = members.invitation_create(actor=actor, company_id=company_id, **values)
        made.link = link
        return made

    def response_add(self, request: HttpRequest, obj: Any, *args: Any) -> HttpResponse:
        """Shown in the reply itself, so that the link is never stored in a session or cookie."""
        return self.show(request, "money/invited.html", _("Invitation"), invitation=obj)

    @row_action
    def revoke(self, request: HttpRequest, actor: Actor, invitation: Invitation) -> Done:
        members.invitation_revoke(actor=actor, invitation=invitation)
        return Done(_("The link no longer works."), reverse("admin:org_member_changelist"))


@never_cache
@sensitive_post_parameters()
def accept_invitation(request: Any, token: str) -> HttpResponse:
    """The only way to get an account. Opening the link changes nothing; its form does."""
    is_new, is_sent = not request.user.is_authenticated, request.method == "POST"
    form = JoinForm(request.POST if is_sent else None) if is_new else None
    try:
        invitation = members.invitation_for(token)
        if is_sent and (form is None or form.is_valid()):
            user = form.save(commit=False) if form else request.user
            members.invitation_accept(token=token, user=user)
            if is_new:
                login(request, user, backend="django.contrib.auth.backends.ModelBackend")
            request.session[COMPANY_KEY] = str(invitation.company_id)
            return redirect("admin:index")
    except DomainError as error:
        context = {"title": _("Invitation"), "problem": str(error)}
        return render(request, "money/join.html", context, status=error.status)
    title = _("Join %(company)s") % {"company": invitation.company}
    return render(
        request, "money/join.html", {"title": title, "invitation": invitation, "form": form}
    )
