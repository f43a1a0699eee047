"""A trigger: one input for a Python agent. Store it as a wake with `runs_alone=True`."""

from companies.base.api.wire import Json
from companies.base.models import new_id


def trigger_context(input: Json, secrets: Json | None = None) -> Json:
    """Only `secrets`, vault references by field, are resolved. So `input` may be anybody's.

    Retries keep the id, and with it the steps that are finished.
    """
    return {"trigger": {"id": str(new_id()), "input": input, "secrets": secrets or {}}}
