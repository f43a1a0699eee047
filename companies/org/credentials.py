"""People's tokens and sign-in links. Only their digests are stored."""

import hashlib
import secrets
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.urls import reverse
from django.utils import timezone

from companies.base.prepared import prepared
from companies.org.actor import Actor, ActorType
from companies.org.models import BoardToken, LoginLink, User

BOARD_PREFIX = "pcp_board_"
LINK_LIFETIME = timedelta(hours=24)


def digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def new_token(prefix: str = "pcp_") -> str:
    return prefix + secrets.token_hex(24)


def first_owner() -> User:
    """The operator whom the command line acts as, made on first use."""
    if owner := User.objects.filter(is_operator=True).order_by("date_joined").first():
        return owner
    return User.objects.create_user("owner", is_operator=True, is_staff=True)


def board_token_create(*, user: User, name: str) -> str:
    token = new_token(BOARD_PREFIX)
    BoardToken.objects.create(user=user, name=name, digest=digest(token))
    return token


def public_url(path: str) -> str:
    return (settings.PUBLIC_URL or settings.API_URL) + path


def login_link_create(*, user: User) -> str:
    token = new_token()
    LoginLink.objects.filter(expires_at__lt=timezone.now()).delete()
    LoginLink.objects.create(
        user=user, digest=digest(token), expires_at=timezone.now() + LINK_LIFETIME
    )
    return public_url(reverse("login-link", args=[token]))


def login_link_redeem(token: str) -> User | None:
    links = LoginLink.objects.filter(
        digest=digest(token), expires_at__gt=timezone.now(), user__is_active=True
    )
    link = links.select_related("user").first()
    return link.user if link and links.delete()[0] else None


def person(**lookup: Any) -> Actor | None:
    """The active person who matches, with all their roles, in one query."""
    rows = list(
        prepared(User)
        .filter(is_active=True, **lookup)
        .values_list(
            "memberships__company_id",
            "memberships__role",
            "pk",
            "is_operator",
            "username",
            "first_name",
            "last_name",
        )
    )
    if not rows:
        return None
    user_id, is_operator, username, *names = rows[0][2:]
    return Actor(
        ActorType.USER,
        " ".join(names).strip() or username,
        {company_id: role for company_id, role, *_ in rows if company_id},
        user_id=user_id,
        is_operator=is_operator,
    )


def actor_of(user: User) -> Actor:
    return person(pk=user.pk) or Actor.nobody()


def actor_of_board_token(token: str) -> Actor | None:
    return person(board_tokens__digest=digest(token))
