import re
from typing import Any

from django.utils.translation import gettext as _

from agents.issues.models import Issue, Part, WorkProduct
from agents.issues.services import parts
from companies.activity import audit
from companies.base.api.wire import bad_field
from companies.base.models import delete_or_explain
from companies.base.writes import editing
from companies.org.actor import Actor, Can

MAX_PRODUCTS = 200
_WEB_LINK = re.compile(r"https?://[^\s/\\?#]\S*", re.IGNORECASE | re.ASCII)


def work_product_create(*, actor: Actor, issue: Issue, **values: Any) -> WorkProduct:
    _check_link(values)
    with editing(actor, Can.WORK, issue) as issue:
        parts.check_may_add(actor, issue)
        parts.check_room(issue.work_products, MAX_PRODUCTS)
        product = WorkProduct(issue=issue, **parts.authorship(actor, issue), **values)
        if product.is_primary:
            _demote_others(product, product.type)
        product.save(force_insert=True)
        _record(actor, "issue.work_product_created", product)
    return product


def work_product_update(*, actor: Actor, product: WorkProduct, **changes: Any) -> WorkProduct:
    _check_link(changes)
    with editing(actor, Can.WORK, product) as product:
        parts.check_may_add(actor, product.issue)
        if changes.get("is_primary", product.is_primary):
            _demote_others(product, changes.get("type", product.type))
        if product.change(**changes):
            _record(actor, "issue.work_product_updated", product)
    return product


def work_product_delete(*, actor: Actor, product: WorkProduct) -> None:
    with editing(actor, Can.WORK, product) as product:
        parts.check_may_add(actor, product.issue)
        delete_or_explain(product)
        _record(actor, "issue.work_product_deleted", product)


def _check_link(values: dict[str, Any]) -> None:
    if (url := values.get("url")) and not (_WEB_LINK.fullmatch(url) and url.isprintable()):
        raise bad_field(["url"], _("Give an http or https link."), "invalid")


def _demote_others(product: WorkProduct, kind: str) -> None:
    """An issue has one primary product of each type."""
    others = product.issue.work_products.filter(type=kind, is_primary=True).exclude(pk=product.pk)
    others.update(is_primary=False)


def _record(actor: Actor, action: str, product: WorkProduct) -> None:
    parts.touch(product.issue, Part.WORK_PRODUCTS)
    audit.record(
        actor,
        action,
        product.issue,
        identifier=product.issue.identifier,
        work_product_id=product.pk,
        title=product.title,
        status=product.status,
    )
