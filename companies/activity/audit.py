"""The one way into the audit trail."""

from typing import Any
from uuid import UUID

from django.db import models

from companies.activity import live
from companies.activity.models import Activity
from companies.base.api.shapes import Shape
from companies.base.api.wire import camel, plain
from companies.base.errors import DomainError
from companies.base.language import in_english
from companies.base.writes import append, writing
from companies.org.actor import Actor
from companies.org.models import Company
from companies.vault.concealment import conceal
from companies.vault.fields import SealedJSONField

ACTIVITY = Shape(
    Activity,
    """id company_id created_at actor_type actor_id action entity_type entity_id agent_id run_id
    details""",
)
MAX_DETAIL_TEXT = 300


@in_english()
def record(actor: Actor, action: str, entity: Any, **details: Any) -> Activity:
    """Note that the actor did something to this row. Call it inside `writing()`."""
    return record_by_id(
        actor,
        action,
        company_id=entity.pk if isinstance(entity, Company) else entity.company_id,
        entity_type=getattr(entity, "ENTITY_TYPE", entity._meta.model_name),
        entity_id=str(entity.pk),
        entity_name=str(entity),
        details={camel(name): _shortened(value) for name, value in details.items()},
    )


def record_change(
    actor: Actor, action: str, entity: models.Model, previous: dict[str, Any], **details: Any
) -> Activity:
    """Note the result of `Record.change`. Encrypted columns are named, never shown."""
    sealed = {f.name for f in entity._meta.concrete_fields if isinstance(f, SealedJSONField)}
    now = {name: "changed" if name in sealed else getattr(entity, name) for name in previous}
    before = {camel(name): _shortened(was) for name, was in previous.items() if name not in sealed}
    return record(actor, action, entity, **now | details, previous=before)


def record_by_id(
    actor: Actor,
    action: str,
    *,
    company_id: UUID,
    entity_type: str,
    entity_id: str,
    entity_name: str = "",
    details: dict[str, Any] | None = None,
) -> Activity:
    row = Activity(
        company_id=company_id,
        actor_type=actor.type,
        actor_id=actor.id,
        actor_name=actor.name[:300],
        action=action,
        entity_type=entity_type,
        entity_id=entity_id,
        entity_name=entity_name[:300],
        agent_id=actor.agent_id,
        run_id=actor.run_id,
        details=plain(details) if details else None,
    )
    append(row)
    live.publish(company_id, "activity.logged", ACTIVITY.one(row))
    return row


def record_refusal(actor: Actor, route: str, names: dict[str, str], error: DomainError) -> None:
    (company_id,) = actor.roles
    for name, text in names.items():
        route = route.replace(f"<{name}>", text[:80])
    told = conceal(company_id, {"request": route, "error": str(error)})
    with writing(company_id):
        record_by_id(
            actor,
            "request.refused",
            company_id=company_id,
            entity_type="agent",
            entity_id=actor.id,
            entity_name=actor.name,
            details={"status": error.status}
            | {key: _shortened(text.replace("\0", "")) for key, text in told.items()},
        )


def _shortened(value: Any) -> Any:
    if isinstance(value, str) and len(value) > MAX_DETAIL_TEXT:
        return value[:MAX_DETAIL_TEXT] + "…"
    return value
