from typing import Any
from uuid import UUID

from django.utils.translation import gettext as _

from companies.activity import audit
from companies.base.errors import Conflict
from companies.base.models import delete_or_explain
from companies.base.writes import editing, writing
from companies.org.actor import Actor, Can
from companies.vault.models import SealedValue, Secret


def secret_create(
    *, actor: Actor, company_id: UUID, name: str, value: str, description: str = ""
) -> Secret:
    actor.require(Can.MANAGE, company_id)
    with writing(company_id):
        _check_name_is_free(company_id, name)
        secret = Secret.objects.create(company_id=company_id, name=name, description=description)
        _store(secret, value)
        audit.record(actor, "secret.created", secret)
    return secret


def secret_rotate(*, actor: Actor, secret: Secret, value: str) -> Secret:
    with editing(actor, Can.MANAGE, secret) as secret:
        secret.change(latest_version=secret.latest_version + 1)
        _store(secret, value)
        audit.record(actor, "secret.rotated", secret, version=secret.latest_version)
    return secret


def secret_update(*, actor: Actor, secret: Secret, **changes: Any) -> Secret:
    with editing(actor, Can.MANAGE, secret) as secret:
        if changes.get("name", secret.name) != secret.name:
            _check_name_is_free(secret.company_id, changes["name"])
        if previous := secret.change(**changes):
            audit.record_change(actor, "secret.updated", secret, previous)
    return secret


def secret_delete(*, actor: Actor, secret: Secret) -> None:
    with editing(actor, Can.MANAGE, secret) as secret:
        # A live run may still hold these values, so they stay concealed, though nothing can
        # bind them any more.
        secret.versions.update(secret=None, version=None)
        delete_or_explain(secret)
        audit.record(actor, "secret.deleted", secret)


def _store(secret: Secret, value: str) -> None:
    SealedValue.objects.create(
        company_id=secret.company_id, secret=secret, version=secret.latest_version, value=value
    )


def _check_name_is_free(company_id: UUID, name: str) -> None:
    if Secret.objects.filter(company_id=company_id, name=name).exists():
        raise Conflict(
            _("A secret named %(name)s exists. Give that one a new value, or pick another name.")
            % {"name": name},
            field="name",
        )
