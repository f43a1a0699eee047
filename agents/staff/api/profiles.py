from agents.staff.models import RuntimeProfile
from agents.staff.services.profiles import profile_create, profile_delete, profile_update
from companies.base.api.bodies import BLANKABLE, OPTIONAL, Body, Name, Object, Page, Text, page_of
from companies.base.api.routes import api
from companies.base.api.shapes import Shape
from companies.base.api.wire import Json
from companies.org.actor import Actor
from companies.vault.bindings import masked

PROFILE = Shape(
    RuntimeProfile, "id created_at updated_at name description adapter_type adapter_config"
)


class ProfileBody(Body):
    name = Name()
    description = Text(**BLANKABLE)
    adapter_type = Name(max_length=60)
    adapter_config = Object(**OPTIONAL)


def _operator_only(actor: Actor) -> None:
    actor.require_operator("runtime profiles")


_WRITING: Json = {"body": ProfileBody, "guard": _operator_only, "raw": ["adapter_config"]}


def present(actor: Actor, row: Json) -> Json:
    return row | {"adapterConfig": masked(row["adapterConfig"]) if actor.is_operator else {}}


@api.get("runtime-profiles", query=Page)
def list_runtime_profiles(actor: Actor, query: Json) -> list[Json]:
    """What an agent can be hired onto, by `profileId`. Only the operator sees the settings."""
    profiles = RuntimeProfile.objects.visible_to(actor).order_by("name")
    return [present(actor, row) for row in PROFILE.many(profiles[page_of(query)])]


@api.post("runtime-profiles", status=201, **_WRITING)
def create_runtime_profile(actor: Actor, body: Json) -> Json:
    return present(actor, PROFILE.one(profile_create(actor=actor, **body)))


@api.patch("runtime-profiles/<profile_id>", **_WRITING)
def update_runtime_profile(actor: Actor, profile_id: str, body: Json) -> Json:
    """`adapterConfig` is replaced as a whole."""
    profile = RuntimeProfile.objects.by_id(profile_id)
    return present(actor, PROFILE.one(profile_update(actor=actor, profile=profile, **body)))


@api.delete("runtime-profiles/<profile_id>", guard=_operator_only)
def delete_runtime_profile(actor: Actor, profile_id: str) -> Json:
    profile_delete(actor=actor, profile=RuntimeProfile.objects.by_id(profile_id))
    return {"ok": True}
