from collections import defaultdict

from django.utils.translation import gettext as _

from agents.packages.exporting.bundle import Bundle, columns
from agents.packages.exporting.tasks import chosen_project_ids, work_front
from agents.packages.format.package import Kind
from agents.packages.models import Import
from agents.routines.models import Routine, Trigger

_TRIGGER = "kind label enabled cron_expression timezone signing_mode replay_window_sec"


def routines_export(bundle: Bundle) -> None:
    routines = _chosen(bundle)
    if not routines:
        return
    triggers = defaultdict(list)
    for trigger in Trigger.objects.filter(company=bundle.company).order_by("created_at", "pk"):
        triggers[trigger.routine_id].append(trigger)
    imports = Import.objects.filter(company=bundle.company)
    waiting = {each for ids in imports.values_list("paused_routine_ids", flat=True) for each in ids}
    for slug, routine in routines.items():
        _routine(bundle, slug, routine, triggers[routine.pk])
        # Upstream looks for these two among the tasks.
        state = columns(routine, "status priority")
        if routine.status == Routine.Status.PAUSED and str(routine.pk) in waiting:
            state["status"] = Routine.Status.ACTIVE.value
        bundle.extension.setdefault(Kind.TASK.section, {})[slug] = state


def _chosen(bundle: Bundle) -> dict[str, Routine]:
    """Those named, and those of the named projects."""
    if not bundle.selection.tasks_of_projects:
        return bundle.chosen(Kind.ROUTINE)
    ids, rows = chosen_project_ids(bundle), bundle.catalog.rows(Kind.ROUTINE)
    named = bundle.chosen(Kind.ROUTINE) if bundle.selection.only.get(Kind.ROUTINE) else {}
    return {slug: row for slug, row in rows.items() if slug in named or row.project_id in ids}


def _routine(bundle: Bundle, slug: str, routine: Routine, triggers: list[Trigger]) -> None:
    travelling = [each for each in triggers if each.kind != Trigger.Kind.FILE]
    if travelling != triggers:
        note = _("Left out of %(name)s: the folder that it watches on this machine.")
        bundle.warn(note % {"name": routine})
    settings = columns(routine, "action concurrency_policy catch_up_policy") | {
        "goal": bundle.catalog.slug(Kind.GOAL, routine.goal_id),
        "parent": bundle.catalog.slug(Kind.TASK, routine.parent_issue_id),
        "variables": [dict(sorted(each.items())) for each in routine.variables],
        "triggers": [columns(each, _TRIGGER) for each in travelling],
    }
    front = work_front(bundle, routine) | {"recurring": True}
    bundle.add(Kind.ROUTINE, slug, routine, front, routine.description, settings)
