"""Who belongs to a company, in what role, and how they are invited."""

from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from companies.activity import audit
from companies.base.errors import AgainstRule, Conflict, Forbidden, Missing
from companies.base.models import delete_or_explain
from companies.base.writes import editing, writing
from companies.org.actor import Actor, Can, Role
from companies.org.amounts import format_money
from companies.org.credentials import actor_of, digest, new_token, person, public_url
from companies.org.models import Invitation, Member, User

INVITATION_LIFETIME = timedelta(days=7)


@dataclass
class Panel:
    """Those who decide on money in a company, each up to a personal limit. It reads them once."""

    company_id: UUID

    @cached_property
    def _limits(self) -> dict[UUID | None, int | None]:
        members = Member.objects.filter(company_id=self.company_id).exclude(role=Role.VIEWER)
        return dict(members.values_list("user_id", "approval_limit_micros"))

    @cached_property
    def _people(self) -> list[Actor]:
        return [found for user_id in self._limits if (found := person(pk=user_id))]

    def _limit_of(self, actor: Actor) -> int | None:
        if actor.user_id is None or actor.can(Can.OWN, self.company_id):
            return None
        return self._limits.get(actor.user_id)

    def colleagues(self, actor: Actor) -> list[Actor]:
        return [other for other in self._people if other.user_id != actor.user_id]

    def is_within_limit(self, actor: Actor, micros: int | None) -> bool:
        """Whether this person may grant so much at once. None is an amount with no bound."""
        most = self._limit_of(actor)
        return most is None or (micros is not None and micros <= most)

    def require_within_limit(self, actor: Actor, micros: int | None) -> None:
        if not self.is_within_limit(actor, micros):
            message = (
                _("This sets no bound on spending, and your limit is %(most)s. Ask an owner.")
                if micros is None
                else _("This is more than your limit of %(most)s. Ask an owner.")
            )
            raise Forbidden(message % {"most": format_money(self._limit_of(actor))})


def member_update(*, actor: Actor, member: Member, **changes: Any) -> Member:
    with editing(actor, Can.OWN, member) as member:
        role = changes.get("role", member.role)
        if role == Role.OWNER:
            changes["approval_limit_micros"] = None  # an owner could lift it anyway
        else:
            _step_down(member)
        if previous := member.change(**changes):
            audit.record_change(actor, "member.updated", member, previous)
    return member


def member_remove(*, actor: Actor, member: Member) -> None:
    with editing(actor, Can.OWN, member) as member:
        _step_down(member)
        delete_or_explain(member)
        audit.record(actor, "member.removed", member)


def _step_down(member: Member) -> None:
    """The invitations of someone who is no longer an owner lapse."""
    owners = Member.objects.filter(
        company_id=member.company_id, role=Role.OWNER, user__is_active=True
    )
    if member.role == Role.OWNER and not owners.exclude(pk=member.pk).exists():
        raise AgainstRule(_("A company needs an owner. Make someone else one first."), field="role")
    Invitation.objects.filter(company_id=member.company_id, invited_by_id=member.user_id).delete()


def operators() -> QuerySet[User]:
    return User.objects.filter(is_operator=True, is_active=True).order_by("date_joined")


def operator_set(*, actor: Actor, user: User, is_operator: bool) -> None:
    """Operators belong to the installation, so each of the person's companies records it."""
    actor.require_operator(_("who is an operator"))
    with writing(None):
        # No company's lock covers this, and two who step down at once must not both succeed.
        others = [each for each in operators().select_for_update(no_key=True) if each != user]
        if not (is_operator or others):
            raise AgainstRule(_("This installation needs an operator. Name another one first."))
        if not User.objects.filter(pk=user.pk, is_operator=not is_operator).update(
            is_operator=is_operator
        ):
            return
        action = "member.operator_named" if is_operator else "member.operator_removed"
        for member in user.memberships.order_by("company_id"):
            with writing(member.company_id):
                audit.record(actor, action, member)


def invitation_create(*, actor: Actor, company_id: UUID, **values: Any) -> tuple[Invitation, str]:
    """The invitation and its link, which works once and cannot be shown again."""
    actor.require(Can.OWN, company_id)
    token = new_token()
    if values["role"] == Role.OWNER:
        values["approval_limit_micros"] = None
    with writing(company_id):
        invitation = Invitation.objects.create(
            company_id=company_id,
            invited_by_id=actor.user_id,
            digest=digest(token),
            expires_at=timezone.now() + INVITATION_LIFETIME,
            **values,
        )
        audit.record(actor, "invitation.created", invitation, role=invitation.role)
    return invitation, public_url(reverse("admin:org_invitation_accept", args=[token]))


def invitation_revoke(*, actor: Actor, invitation: Invitation) -> None:
    with editing(actor, Can.OWN, invitation) as invitation:
        delete_or_explain(invitation)
        audit.record(actor, "invitation.revoked", invitation)


def invitation_for(token: str) -> Invitation:
    valid = Invitation.objects.filter(digest=digest(token), expires_at__gt=timezone.now())
    if invitation := valid.select_related("company").first():
        return invitation
    raise Missing(_("This invitation is used or has expired. Ask for a new one."))


def invitation_accept(*, token: str, user: User) -> Member:
    """`user` may be new, and is then saved only if the invitation holds."""
    with writing(invitation_for(token).company_id):
        invitation = invitation_for(token)
        if user._state.adding:
            if User.objects.filter(username=user.username).exists():
                raise Conflict(_("Someone has just taken that name. Open the link again."))
            user.is_staff = True
            user.save()
        member, is_new = Member.objects.get_or_create(
            company_id=invitation.company_id,
            user=user,
            defaults={
                "role": invitation.role,
                "approval_limit_micros": invitation.approval_limit_micros,
            },
        )
        if not is_new:
            raise Conflict(_("You are in this company already. The link is for someone else."))
        invitation.delete()
        audit.record(actor_of(user), "member.joined", member, role=member.role)
    return member
