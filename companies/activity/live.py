"""The live feed's writing side. Sockets read the same rows from a cursor."""

from uuid import UUID

from companies.activity import doorbell
from companies.activity.models import LiveEvent
from companies.base.api.wire import Json, dumps
from companies.base.writes import append


def publish(company_id: UUID, kind: str, payload: Json) -> None:
    append(LiveEvent(company_id=company_id, type=kind, payload=dumps(payload).decode()))
    doorbell.ring(doorbell.LIVE, str(company_id))
