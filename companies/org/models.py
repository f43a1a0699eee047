from __future__ import annotations

from typing import ClassVar, Self

from django.contrib.auth.models import AbstractUser
from django.db import models
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from companies.base.models import CompanyRecord, Record, ScopedQuerySet, new_id
from companies.org.actor import Actor, Role


class User(AbstractUser):
    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    is_operator = models.BooleanField(
        _("operator"),
        default=False,
        help_text=_("Sets the commands, folders and addresses that this machine obeys."),
    )
    time_zone = models.CharField(_("time zone"), max_length=64, blank=True)
    language = models.CharField(_("language"), max_length=10, blank=True)

    class Meta:
        verbose_name = _("person")
        verbose_name_plural = _("people")

    def __str__(self) -> str:
        return self.get_full_name() or self.username


class CompanyQuerySet(ScopedQuerySet["Company"]):
    def visible_to(self, actor: Actor) -> Self:
        return self.all() if actor.is_system else self.filter(pk__in=list(actor.roles))


CompanyManager = models.Manager.from_queryset(CompanyQuerySet)


class Company(Record):
    class Status(models.TextChoices):
        ACTIVE = "active", pgettext_lazy("in service", "Active")
        PAUSED = "paused", _("Stopped")
        ARCHIVED = "archived", _("Archived")

    name = models.CharField(_("name"), max_length=200)
    description = models.TextField(_("description"), blank=True)
    status = models.CharField(_("status"), max_length=20, choices=Status, default=Status.ACTIVE)
    # "manual" or "budget". Only the second lifts by itself.
    pause_reason = models.CharField(max_length=20, blank=True, editable=False)
    issue_prefix = models.CharField(_("task prefix"), max_length=12, unique=True, editable=False)
    issue_counter = models.PositiveIntegerField(default=0, editable=False)
    require_board_approval_for_new_agents = models.BooleanField(
        _("hires by people wait for approval too"), default=False
    )
    agents_hire_without_approval = models.BooleanField(
        _("agents may hire without approval"), default=False
    )
    max_unattended_wakes = models.PositiveSmallIntegerField(
        _("runs on one task without a person"),
        default=12,
        help_text=_("Past this many, agents wait until a person replies on the task."),
    )

    objects: ClassVar[CompanyManager[Company]] = CompanyManager()

    class Meta:
        verbose_name = _("company")
        verbose_name_plural = _("companies")

    def __str__(self) -> str:
        return self.name


class Seat(CompanyRecord):
    """What a person may do in a company."""

    role = models.CharField(_("role"), max_length=20, choices=Role)
    approval_limit_micros = models.BigIntegerField(_("may approve up to"), null=True, blank=True)

    class Meta:
        abstract = True


class Invitation(Seat):
    name = models.CharField(_("who it is for"), max_length=200)
    invited_by = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    digest = models.CharField(max_length=64, unique=True, editable=False)
    expires_at = models.DateTimeField(_("expires"))

    class Meta:
        verbose_name = _("invitation")
        verbose_name_plural = _("invitations")

    def __str__(self) -> str:
        return self.name


class Member(Seat):
    user = models.ForeignKey(
        User, models.CASCADE, related_name="memberships", verbose_name=_("person")
    )

    class Meta:
        verbose_name = _("member")
        verbose_name_plural = _("members")
        constraints = [models.UniqueConstraint(fields=["user", "company"], name="one_membership")]

    def __str__(self) -> str:
        return str(self.user)


class BoardToken(Record):
    user = models.ForeignKey(User, models.CASCADE, related_name="board_tokens")
    name = models.CharField(_("name"), max_length=200)
    digest = models.CharField(max_length=64, unique=True, editable=False)

    class Meta:
        verbose_name = _("API token")
        verbose_name_plural = _("API tokens")

    def __str__(self) -> str:
        return self.name


class LoginLink(Record):
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    digest = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()
