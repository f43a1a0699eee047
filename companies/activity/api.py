from rest_framework import serializers

from companies.activity import audit
from companies.activity.audit import ACTIVITY
from companies.activity.models import Activity
from companies.base.api.bodies import (
    BLANKABLE,
    NULLABLE,
    OPTIONAL,
    Body,
    Name,
    Object,
    Page,
    page_of,
    page_size,
)
from companies.base.api.routes import api
from companies.base.api.wire import Json
from companies.base.writes import writing
from companies.org.actor import Actor, Can
from companies.org.models import Company


class ActivityFilters(Page):
    agent_id = serializers.UUIDField(**OPTIONAL)
    entity_type = serializers.CharField(**OPTIONAL)
    entity_id = serializers.CharField(**OPTIONAL)
    limit = page_size(100, 500)


class ActivityBody(Body):
    actor_id = Name()
    actor_type = Name(**BLANKABLE)
    agent_id = Name(**BLANKABLE)
    action = Name()
    entity_type = Name()
    entity_id = Name()
    details = Object(**NULLABLE)


@api.get("companies/<company>/activity", query=ActivityFilters)
def list_activity(company: Company, query: Json) -> list[Json]:
    filters = {name: query[name] for name in query.keys() - {"limit", "offset"}}
    rows = Activity.objects.filter(company=company, **filters).order_by("-created_at")
    return ACTIVITY.many(rows[page_of(query)])


@api.post("companies/<company>/activity", body=ActivityBody, needs=Can.MANAGE, status=201)
def add_activity(actor: Actor, company: Company, body: Json) -> Json:
    """The row names the true caller. The `actorId` that was claimed is kept in its details."""
    details = (body.get("details") or {}) | {"reportedActorId": body["actor_id"]}
    with writing(company.pk):
        row = audit.record_by_id(
            actor,
            body["action"],
            company_id=company.pk,
            entity_type=body["entity_type"],
            entity_id=body["entity_id"],
            details=details,
        )
    return ACTIVITY.one(row)
