"""Turns a bearer token into an actor: a person's token, an agent's key or a run's token."""

from functools import lru_cache
from uuid import UUID

import jwt
from django.conf import settings
from django.utils.crypto import salted_hmac
from rest_framework.authentication import BaseAuthentication
from rest_framework.request import Request

from agents.staff.selectors import agent_actor
from companies.activity.rate_limit import count_request
from companies.base.errors import Forbidden, Unauthenticated
from companies.base.models import as_uuid
from companies.org.actor import Actor
from companies.org.credentials import BOARD_PREFIX, actor_of_board_token, digest
from runs.models import Run


def _signing_key() -> bytes:
    return salted_hmac("run token", "", settings.SECRET_KEY, algorithm="sha256").digest()


def run_token(run: Run) -> str:
    """Always the same for one run, so it can be concealed without being stored."""
    claims = {"sub": str(run.agent_id), "company_id": str(run.company_id), "run_id": str(run.pk)}
    return jwt.encode(claims, _signing_key(), "HS256", headers={"typ": "pcp"})


def actor_of_token(token: str, run_id: str | None = None, *, is_request: bool = True) -> Actor:
    if token.startswith(BOARD_PREFIX):
        actor = actor_of_board_token(token)
    elif token.startswith("pcp_"):
        actor = agent_actor(keys__digest=digest(token))
        if actor and run_id:
            actor = _inside(as_uuid(run_id), actor.agent_id)
            if actor is None:
                raise Forbidden("X-Paperclip-Run-Id must name a run of yours that is running.")
    else:
        actor = _actor_of_run_token(token)
    if actor is None:
        raise Unauthenticated("This token is unknown or revoked, or its run has ended.")
    if settings.RATE_LIMIT and is_request:
        count_request(digest(token))
    return actor


def _actor_of_run_token(token: str) -> Actor | None:
    try:
        return _inside(*_run_and_agent(token))
    except jwt.InvalidTokenError:
        return None


@lru_cache(maxsize=1024)
def _run_and_agent(token: str) -> tuple[UUID, UUID]:
    """Only the signature's check is remembered. Whether the run is live is asked each time."""
    claims = jwt.decode(token, _signing_key(), ["HS256"])
    return UUID(claims["run_id"]), UUID(claims["sub"])


def _inside(run_id: UUID | None, agent_id: UUID | None) -> Actor | None:
    return agent_actor(in_run=True, pk=agent_id, runs__id=run_id, runs__status=Run.Status.RUNNING)


def bearer(header: str) -> str:
    scheme, _, token = header.partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


class TokenAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[Actor, None] | None:
        if token := bearer(request.META.get("HTTP_AUTHORIZATION", "")):
            return actor_of_token(token, request.META.get("HTTP_X_PAPERCLIP_RUN_ID")), None
        return None
