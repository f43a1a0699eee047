from itertools import count
from typing import Any

from django.db.models import QuerySet

from companies.base.errors import AgainstRule
from companies.base.models import M, ScopedQuerySet, as_uuid, id_in, url_key
from companies.org.actor import Actor


def free_name(others: QuerySet[Any], name: str, fallback: str) -> dict[str, str]:
    """The `name` and `url_key` for a row. A name that is taken gains a number."""
    stem = url_key(name, fallback)
    taken = set(others.filter(url_key__startswith=stem).values_list("url_key", flat=True))
    if stem not in taken:
        return {"name": name, "url_key": stem}
    number = next(number for number in count(2) if f"{stem}-{number}" not in taken)
    return {"name": f"{name[:190]} {number}", "url_key": f"{stem}-{number}"}


def find_by_id_or_key(rows: ScopedQuerySet[M], actor: Actor, text: str, query: dict[str, Any]) -> M:
    """A short name means something only in one company: the agent's own, or `?companyId=`."""
    if as_uuid(text):
        return rows.by_id(text)
    if "companyId" in query:
        rows = rows.filter(company_id=id_in(query["companyId"]))
    elif not actor.is_agent:
        raise AgainstRule("To find something by its short name, add ?companyId=.")
    return rows.need(url_key=url_key(text, ""))
