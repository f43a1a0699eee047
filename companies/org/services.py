import re
from itertools import count
from typing import Any

from django.utils.text import slugify

from companies.activity import audit, doorbell, tasks
from companies.base.models import delete_or_explain
from companies.base.writes import writing
from companies.org.actor import Actor, Can, Role
from companies.org.models import Company, Member


def company_create(*, actor: Actor, name: str, **values: Any) -> Company:
    """The operator and the owners of other companies may found one, and then own it."""
    actor.require(Can.OWN, None)
    with writing(None):
        company = _create_with_free_prefix(name=name, **values)
        if actor.user_id:
            Member.objects.create(company=company, user_id=actor.user_id, role=Role.OWNER)
        audit.record(actor, "company.created", company)
    return company


def _create_with_free_prefix(*, name: str, **values: Any) -> Company:
    stem = re.sub("[^A-Z]", "", slugify(name).upper())[:3] or "CO"
    similar = Company.objects.filter(issue_prefix__startswith=stem)
    taken = set(similar.values_list("issue_prefix", flat=True))
    for number in count(1):
        prefix = stem if number == 1 else f"{stem}{number}"
        if prefix not in taken:
            company, made = similar.get_or_create(
                issue_prefix=prefix, defaults={"name": name, **values}
            )
            if made:
                break
    return company


def company_update(*, actor: Actor, company: Company, **changes: Any) -> Company:
    """Managers may stop and restart the company; all else is for its owners."""
    is_switch = set(changes) == {"status"} and Company.Status.ARCHIVED not in (
        changes["status"],
        company.status,
    )
    actor.require(Can.MANAGE if is_switch else Can.OWN, company.pk)
    with writing(company.pk):
        company = Company.objects.need(pk=company.pk)
        if "status" in changes:
            is_paused = changes["status"] == Company.Status.PAUSED
            changes.setdefault("pause_reason", "manual" if is_paused else "")
        if previous := company.change(**changes):
            archived = "status" in previous and company.status == Company.Status.ARCHIVED
            action = "company.archived" if archived else "company.updated"
            audit.record_change(actor, action, company, previous)
            doorbell.ring(doorbell.RUNS)
            tasks.attend_company(company.pk)
    return company


def company_delete(*, actor: Actor, company: Company) -> None:
    actor.require(Can.OWN, company.pk)
    with writing(company.pk):
        _empty_leaf_tables(company)
        delete_or_explain(company)
        doorbell.ring(doorbell.RUNS)


def _empty_leaf_tables(company: Company) -> None:
    """Rows that nothing refers to go in one statement a table. The cascade would load them all."""
    for relation in _references_to(Company):
        if not _references_to(relation.related_model):
            relation.related_model._base_manager.filter(**{relation.field.name: company}).delete()


def _references_to(model: Any) -> list[Any]:
    fields = model._meta.get_fields(include_hidden=True)
    return [field for field in fields if field.auto_created and not field.concrete]
