"""The sidebar."""

from typing import Any, NamedTuple

from django.urls import reverse
from django.utils.translation import gettext_lazy as _


class Link(NamedTuple):
    label: Any
    icon: str
    view: str
    needs: str = "view"  # one of `scope.abilities`


SECTIONS: list[tuple[Any, list[Link]]] = [
    (
        "",
        [
            Link(_("Home"), "home", "index"),
            Link(_("Tasks"), "task_alt", "issues_issue_changelist"),
            Link(_("Agents"), "smart_toy", "staff_agent_changelist"),
            Link(_("Runs"), "play_circle", "runs_run_changelist"),
            Link(_("Routines"), "event_repeat", "routines_routine_changelist"),
            Link(_("Deliverables"), "description", "issues_document_changelist"),
            Link(_("Projects"), "folder", "planning_project_changelist"),
            Link(_("Goals"), "flag", "planning_goal_changelist"),
        ],
    ),
    (
        _("Money"),
        [
            Link(_("Requests"), "approval", "approvals_approval_changelist"),
            Link(_("Budgets"), "account_balance_wallet", "budgets_table"),
            Link(_("Spend"), "monitoring", "budgets_spend"),
        ],
    ),
    (
        _("Company"),
        [
            Link(_("Activity"), "history", "activity_activity_changelist"),
            Link(_("Members"), "group", "org_member_changelist"),
            Link(_("Skills"), "school", "staff_skill_changelist"),
            Link(_("Notices"), "notifications", "notices_channel_changelist"),
            Link(_("Secrets"), "key", "vault_secret_changelist", "manage"),
            Link(_("Import and export"), "import_export", "packages_import_changelist", "manage"),
            Link(_("Settings"), "settings", "org_company_changelist", "manage"),
        ],
    ),
    (
        _("This installation"),
        [
            Link(_("Profiles"), "tune", "staff_runtimeprofile_changelist", "operate"),
            Link(_("Runtimes"), "memory", "staff_runtimeprofile_runtimes", "operate"),
            Link(_("Hosts"), "dns", "runs_host_changelist", "operate"),
            Link(_("Prices"), "sell", "budgets_prices", "operate"),
        ],
    ),
]


# Pages with no link of their own, and the link that they belong under.
UNDER = {
    "issues/label/": "issues_issue_changelist",
    "notices/": "notices_channel_changelist",
    "routines/": "routines_routine_changelist",
}
# The sections after these are seldom needed, and stay folded except on their own pages.
ALWAYS_OPEN = 3


def sections(here: str, can: dict[str, bool]) -> list[dict[str, Any]]:
    """The links that this person may follow, with the one nearest to this page marked."""
    found: list[dict[str, Any]] = [
        {"label": label, "links": links}
        for label, every in SECTIONS
        if (links := [_resolved(link) for link in every if can[link.needs]])
    ]
    home = reverse("admin:index")
    for place, parent in UNDER.items():
        here = reverse(f"admin:{parent}") if here.startswith(home + place) else here
    above = [
        link
        for section in found
        for link in section["links"]
        if here == link["url"] or (link["url"] != home and here.startswith(link["url"]))
    ]
    if above:
        max(above, key=lambda link: len(link["url"]))["is_current"] = True
    for section in found[ALWAYS_OPEN:]:
        section["is_folded"] = not any("is_current" in link for link in section["links"])
    return found


def _resolved(link: Link) -> dict[str, Any]:
    return {"label": link.label, "icon": link.icon, "url": reverse(f"admin:{link.view}")}
