import re
from typing import Any
from uuid import UUID

from django.utils.translation import gettext as _

from agents.issues.models import Label
from companies.activity import audit
from companies.base.api.wire import bad_field
from companies.base.errors import Conflict
from companies.base.models import delete_or_explain
from companies.base.writes import editing, writing
from companies.org.actor import Actor, Can


def label_create(*, actor: Actor, company_id: UUID, name: str, color: str) -> Label:
    actor.require(Can.WORK, company_id)
    with writing(company_id):
        label = Label(company_id=company_id, name=name, color=color)
        _check(label, name, color)
        label.save(force_insert=True)
        audit.record(actor, "label.created", label, name=name, color=color)
    return label


def label_update(*, actor: Actor, label: Label, **changes: Any) -> Label:
    with editing(actor, Can.WORK, label) as label:
        _check(label, changes.get("name", label.name), changes.get("color", label.color))
        if previous := label.change(**changes):
            audit.record_change(actor, "label.updated", label, previous)
    return label


def label_delete(*, actor: Actor, label: Label) -> None:
    with editing(actor, Can.WORK, label) as label:
        delete_or_explain(label)
        audit.record(actor, "label.deleted", label, name=label.name)


def _check(label: Label, name: str, color: str) -> None:
    if not re.fullmatch(r"#[0-9a-fA-F]{6}", color):
        raise bad_field(["color"], _("Write a colour as #rrggbb."), "invalid")
    if Label.objects.filter(company_id=label.company_id, name=name).exclude(pk=label.pk):
        raise Conflict(
            _("A label named %(name)s exists. Use that one.") % {"name": name}, field="name"
        )
