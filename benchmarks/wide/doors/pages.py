"""Each admin address, and each tab, filter and search that those pages offer."""

import html
import re
from collections.abc import Iterator
from functools import partial
from urllib.parse import parse_qsl, urlencode, urljoin, urlsplit

from django.apps import apps

from agents.budgets.periods import Days
from benchmarks.wide.doors.visit import SEARCHES, Door, Refused, Visit, undone
from tests.support.doors import pages

_LINK = re.compile(r'(?:href|data-src|hx-get)="((?:/admin/|\?)[^"#]*)')
_ID = re.compile(r"[0-9a-f]{8}-[0-9a-f-]{27}")
_ROW_PAGE = re.compile(r"/admin/(\w+)/(\w+)/\{")
_EXPORTS = ("/admin/budgets/limit/export/", "/admin/activity/activity/export/")  # timed as jobs
_SEARCH_BOX = 'id="searchbar"'


def page_doors(visit: Visit) -> Iterator[Door]:
    """An address that only takes a POST, redirects or is closed to all is not a page."""
    seen: set[str] = set()
    days = Days.latest(91)
    first = [
        *_addresses(visit),
        *(f"/admin/search/?{urlencode({'q': words})}" for words in SEARCHES),
        f"/admin/budgets/limit/spend/?first={days.first}&last={days.last}",
    ]
    offered: list[str] = []
    for addresses in (first, offered):
        for address in addresses:
            name = _ID.sub("<id>", address)
            if name in seen or address.startswith(_EXPORTS):
                continue
            seen.add(name)
            with undone():
                reply = visit.browser.get(address)
                text = reply.getvalue().decode(errors="replace")
            if reply.status_code == 200 or reply.status_code >= 500:
                yield page_door(visit, address)
                if addresses is first and "?" not in address:
                    offered += _offered(visit, address, text)


def page_door(visit: Visit, address: str) -> Door:
    return Door("page", _ID.sub("<id>", address), [partial(_open, visit, address)])


def _addresses(visit: Visit) -> Iterator[str]:
    for page in pages():
        match = _ROW_PAGE.match(page)
        if "{" not in page:
            yield page
        elif not match:
            yield page.format(visit.ids["agent"])
        elif match[2] in visit.ids:
            yield page.format(visit.ids[match[2]])
        elif model := apps.all_models[match[1]].get(match[2]):
            yield from map(
                page.format, model.objects.order_by("-pk").values_list("pk", flat=True)[:1]
            )


def _offered(visit: Visit, address: str, text: str) -> Iterator[str]:
    if _SEARCH_BOX in text or address.endswith("/options/"):
        searches = SEARCHES if "/issues/issue/" in address else ["zzyzx"]
        yield from (f"{address}?{urlencode({'q': words})}" for words in searches)
    for link in _LINK.findall(text):
        parts = urlsplit(urljoin(address, html.unescape(link)))
        query = [(key, _busiest(visit, key, value)) for key, value in parse_qsl(parts.query)]
        if query and not any(key == "next" or key.startswith("_") for key, _value in query):
            yield f"{parts.path}?{urlencode(query)}"


def _busiest(visit: Visit, key: str, value: str) -> str:
    rows = (row for kind, row in visit.busy.items() if kind in key)
    return next(rows, value) if _ID.fullmatch(value) else value


def _open(visit: Visit, address: str) -> bytes:
    reply = visit.browser.get(address)
    if reply.status_code != 200:
        raise Refused(str(reply.status_code))
    return reply.getvalue()
