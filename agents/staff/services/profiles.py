"""Runtime profiles belong to the installation, so only its operator changes them."""

from typing import Any

from django.utils.translation import gettext as _

from agents.staff.models import RuntimeProfile
from agents.staff.runtimes import check_config
from companies.activity import audit, tasks
from companies.base.errors import Conflict
from companies.base.models import delete_or_explain
from companies.base.writes import writing
from companies.org.actor import Actor
from companies.vault.bindings import settings_admit


def profile_create(*, actor: Actor, **values: Any) -> RuntimeProfile:
    with writing(None):
        return RuntimeProfile.objects.create(**_admit(actor, RuntimeProfile(), values))


def profile_update(*, actor: Actor, profile: RuntimeProfile, **changes: Any) -> RuntimeProfile:
    with writing(None):
        profile = RuntimeProfile.objects.need(pk=profile.pk)
        previous = profile.change(**_admit(actor, profile, changes))
        for agent in profile.agents.order_by("company_id") if previous else ():
            with writing(agent.company_id):
                agent.change(adapter_type=profile.adapter_type)
                audit.record(actor, "agent.profile_updated", agent, changed=sorted(previous))
                tasks.attend(agent.pk)
    return profile


def profile_delete(*, actor: Actor, profile: RuntimeProfile) -> None:
    actor.require_operator(_("runtime profiles"))
    with writing(None):
        delete_or_explain(profile)


def _admit(actor: Actor, profile: RuntimeProfile, values: dict[str, Any]) -> dict[str, Any]:
    actor.require_operator(_("runtime profiles"))
    others = RuntimeProfile.objects.exclude(pk=profile.pk)
    if others.filter(name=values.get("name", profile.name)).exists():
        raise Conflict(_("Another profile has this name."), field="name")
    config = values.get("adapter_config", profile.adapter_config)
    check_config(values.get("adapter_type", profile.adapter_type), config)
    return values | {"adapter_config": settings_admit(None, config, stored=profile.adapter_config)}
