"""The sidebar."""

from typing import Any, NamedTuple

from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from companies.org.models import Company


class Link(NamedTuple):
    label: Any
    icon: str
    view: str
    needs: str = "view"  # one of `scope.abilities`


SECTIONS: list[tuple[Any, list[Link]]] = [
    ("", [Link(_("Home"), "home", "index")]),
]


def sections(here: str, can: dict[str, bool], company: Company | None) -> list[dict[str, Any]]:
    """The links that this person may follow, with the one nearest to this page marked."""
    found: list[dict[str, Any]] = [
        {"label": label, "links": links}
        for label, every in SECTIONS
        if (links := [_resolved(link) for link in every if can[link.needs]])
    ]
    home = reverse("admin:index")
    above = [
        link
        for section in found
        for link in section["links"]
        if here == link["url"] or (link["url"] != home and here.startswith(link["url"]))
    ]
    if above:
        max(above, key=lambda link: len(link["url"]))["is_current"] = True
    return found


def _resolved(link: Link) -> dict[str, Any]:
    return {"label": link.label, "icon": link.icon, "url": reverse(f"admin:{link.view}")}
