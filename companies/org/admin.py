from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth import login
from django.contrib.auth.forms import UserCreationForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import URLPattern, path, reverse
from django.utils import timezone
from django.utils.html import format_html
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters

from companies.base.admin import (
    Done,
    ServiceAdmin,
    ServiceForm,
    actor_of,
    display,
    list_action,
    row_action,
)
from companies.base.admin.scope import COMPANY_KEY
from companies.base.admin.widgets import Cards, explained
from companies.base.errors import DomainError, Missing
from companies.base.models import id_in
from companies.org import members
from companies.org.actor import Actor, Can, Role
from companies.org.amounts import MoneyField, format_money
from companies.org.models import Invitation, Member, User

ROLES = {
    Role.OWNER: gettext_lazy("Does everything, and chooses who is a member."),
    Role.MANAGER: gettext_lazy("Runs agents and tasks, and decides requests."),
    Role.REVIEWER: gettext_lazy("Sets budgets and decides requests. Changes no agent."),
    Role.VIEWER: gettext_lazy("Only reads."),
}
MOST_LISTED = 100


class SeatForm(ServiceForm):
    role = forms.ChoiceField(
        label=gettext_lazy("Role"),
        choices=lambda: [(role, explained(role.label, about)) for role, about in ROLES.items()],
        initial=Role.REVIEWER,
        widget=Cards,
    )
    approval_limit_micros = MoneyField(
        label=gettext_lazy("May approve up to"),
        required=False,
        help_text=gettext_lazy("For one request or one rise of a budget. Empty is any amount."),
    )

    class Media:
        css = {"all": ["staff/staff.css"]}


@admin.register(Member)
class MemberAdmin(ServiceAdmin):
    form = SeatForm
    change_needs = Can.OWN
    list_display = ["person", "signs_in_as", "role", "limit"]
    list_select_related = ["user"]
    ordering = ["created_at"]
    change_list_template = "staff/members.html"
    change_form_template = "staff/member.html"

    def get_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        may_change = self.has_change_permission(request, obj)
        return ["role", "approval_limit_micros" if may_change else "limit"]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        waiting = Invitation.objects.filter(company_id=id_in(self.company_id_of(request)))
        shown = MOST_LISTED if self.allows(request, Can.OWN) else 0
        context: dict[str, Any] = {
            "invitations": waiting.order_by("-created_at")[:shown],
            "now": timezone.now(),
        }
        if actor_of(request).is_operator:
            others = self.get_queryset(request).filter(user__is_operator=False)
            context["operators"] = members.operators()[:MOST_LISTED]
            context["candidates"] = others.select_related("user")[: 10 * MOST_LISTED]
        return super().changelist_view(request, context)

    @list_action
    def name_operator(self, request: HttpRequest, actor: Actor) -> Done:
        user = self.get_queryset(request).by_id(request.POST.get("member")).user
        members.operator_set(actor=actor, user=user, is_operator=True)
        return Done(_("%(name)s is an operator now.") % {"name": user})

    @list_action
    def remove_operator(self, request: HttpRequest, actor: Actor) -> Done:
        actor.require_operator(_("who is an operator"))
        if not (user := members.operators().filter(pk=id_in(request.POST.get("user"))).first()):
            raise Missing(_("That person is not an operator."))
        members.operator_set(actor=actor, user=user, is_operator=False)
        return Done(_("%(name)s is no longer an operator.") % {"name": user}, self.list_url())

    @row_action
    def dismiss(self, request: HttpRequest, actor: Actor, member: Member) -> Done:
        members.member_remove(actor=actor, member=member)
        leads_to = reverse("admin:index") if member.user_id == actor.user_id else self.list_url()
        return Done(_("%(name)s is no longer a member.") % {"name": member}, leads_to)

    @admin.display(description=gettext_lazy("Person"))
    def person(self, member: Member) -> str:
        badge = display.pill(_("Operator")) if member.user.is_operator else ""
        return format_html("{} {}", display.who(member.user), badge)

    @admin.display(description=gettext_lazy("Signs in as"))
    def signs_in_as(self, member: Member) -> str:
        return format_html('<span class="muted">{}</span>', member.user.username)

    @admin.display(description=gettext_lazy("May approve up to"))
    def limit(self, member: Member) -> str:
        if member.role == Role.VIEWER:
            return _("Nothing")
        most = member.approval_limit_micros
        return _("Any amount") if most is None else format_money(most)

    def update(self, actor: Actor, row: Member, changes: dict[str, Any]) -> Member:
        return members.member_update(actor=actor, member=row, **changes)


class JoinForm(UserCreationForm):
    class Meta:
        model = User
        fields = ["first_name", "username"]
        labels = {"first_name": gettext_lazy("Your name")}
        help_texts = {"username": gettext_lazy("You sign in with this.")}

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.fields["password1"].help_text = _("At least 8 characters, and not a common one.")
        self.fields["password2"].help_text = ""


@admin.register(Invitation)
class InvitationAdmin(ServiceAdmin):
    form = SeatForm
    view_needs = add_needs = Can.OWN
    fields = ["name", "role", "approval_limit_micros"]
    add_label = gettext_lazy("Invite a person")
    save_new_label = gettext_lazy("Make the link")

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
        return self.show(request, "staff/invited.html", _("Invitation"), invitation=obj)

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
        return render(request, "staff/join.html", context, status=error.status)
    title = _("Join %(company)s") % {"company": invitation.company}
    return render(
        request, "staff/join.html", {"title": title, "invitation": invitation, "form": form}
    )
