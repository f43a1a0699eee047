"""Turns what changed in a watched folder into work.

File events only say "look". What counts is how the folder differs from the stored picture of it,
so a change during downtime is found the same way as any other.
"""

import os
from datetime import datetime
from pathlib import Path
from uuid import UUID

from django.conf import settings
from django.utils import timezone
from django.utils.translation import gettext as _

from agents.routines.folders import RESULTS, Folder, Stamp
from agents.routines.models import Firing, Routine, Trigger, Watch
from agents.routines.selectors import working_times
from agents.routines.services import firing
from agents.routines.services.starting import Occasion
from companies.activity import audit, doorbell
from companies.base.errors import AgainstRule, Conflict
from companies.base.writes import editing, writing
from companies.notices.models import Alert
from companies.notices.services import alert_raise, alerts_close
from companies.org.actor import SYSTEM, Actor, Can

BELL = "folders"
# As many as one task's description can name. More than that make a further task.
MOST_CHARACTERS_OF_NAMES = 90_000
# A file that changed this lately may still be being written.
SETTLE_SECONDS = 1.0
# One file that never rests keeps the others waiting only this long.
LONGEST_BURST_SECONDS = 60


def ring() -> None:
    doorbell.ring(BELL)


def start(trigger: Trigger) -> None:
    """Note what is there now, which starts nothing."""
    ring()
    alerts_close(trigger.company_id, subject=str(trigger.pk))
    if not trigger.enabled:
        return
    now = timezone.now()
    picture = {"looked_at": now, "updated_at": now, "files": _versions(Folder.of(trigger).scan())}
    if trigger.agent_writes == Trigger.Writes.RESULTS:
        _make_results_folder(Path(trigger.folder, RESULTS))
    Watch.objects.update_or_create(
        company_id=trigger.company_id,
        trigger=trigger,
        defaults=picture | {"host": settings.HOST_NAME, "held": [], "echoes": 0},
    )


def look(trigger_id: UUID) -> bool:
    """Start work for what has changed. False means that it is too soon: look again shortly."""
    watches = Watch.objects.select_related("trigger__routine__company")
    before = watches.filter(trigger_id=trigger_id, trigger__enabled=True).first()
    if before is None or not firing.is_in_service(before.trigger.routine):
        return True
    now = timezone.now()
    try:
        found = Folder.of(before.trigger).scan()
    except AgainstRule as error:
        _alert(before.trigger, Alert.Kind.HOST, str(error))
        return True
    _close_alert(before.trigger)
    if _versions(found) == before.files:
        return True
    changed = {name: at for name, at in found.items() if before.files.get(name) != at.version}
    times = working_times(before.trigger.routine, before.looked_at)
    ages = {name: abs(now.timestamp() - at.changed_at) for name, at in changed.items()}
    unsettled = {name for name, age in ages.items() if age < SETTLE_SECONDS}
    is_in_burst = unsettled and max(ages.values()) < LONGEST_BURST_SECONDS
    if is_in_burst or any(ended is None for _began, ended in times):
        return False
    for name in unsettled:
        del changed[name], found[name]
    with writing(before.company_id):
        watch = watches.filter(pk=before.pk, updated_at=before.updated_at).first()
        if watch is None or not firing.is_in_service(watch.trigger.routine):
            return False
        in_work = {name for name, at in changed.items() if _is_within(at, times, watch.looked_at)}
        if not changed or _take_up(watch, _versions(changed), in_work):
            watch.change(files=_versions(found), looked_at=now)
    return not unsettled


def held_files_start(*, actor: Actor, trigger: Trigger) -> None:
    """A person says that the held files are work after all."""
    with editing(actor, Can.MANAGE, trigger) as trigger:
        watch = Watch.objects.need(trigger=trigger)
        held = {name: watch.files[name] for name in watch.held if name in watch.files}
        if not held:
            raise Conflict(_("Those files are no longer there."))
        for batch in _batches(trigger, held):
            firing.fire(actor, trigger.routine, Occasion(Firing.Source.FILE, trigger, files=batch))
        watch.change(held=[], echoes=0)
        alerts_close(trigger.company_id, kind=Alert.Kind.LOOP, subject=str(trigger.pk))


def _take_up(watch: Watch, changed: dict[str, str], in_work: set[str]) -> bool:
    """Whether the changes are dealt with. If no work could start, they are found again later."""
    trigger, routine = watch.trigger, watch.trigger.routine
    is_echo = in_work == changed.keys()
    is_looping = is_echo and watch.echoes >= routine.company.max_unattended_wakes
    own = in_work if is_looping or _agent_may_write(trigger) else set()
    fresh = {name: version for name, version in changed.items() if name not in own}
    held = sorted({name for name in watch.held if name in watch.files} - fresh.keys() | own)
    if not fresh:
        watch.change(held=held)
        audit.record(SYSTEM, "routine.files_held", routine, count=len(own))
        if is_looping:
            message = _("Files in %(path)s change each time the agent works, so they are held.")
            _alert(trigger, Alert.Kind.LOOP, message % {"path": trigger.folder})
        return True
    for batch in _batches(trigger, fresh):
        occasion = Occasion(Firing.Source.FILE, trigger, files=batch, held_files=held)
        if firing.fire_unattended(routine, occasion).status == Firing.Status.FAILED:
            return False
        watch.change(files=watch.files | batch)
        held = []
    watch.change(held=[], echoes=watch.echoes + 1 if is_echo else 0)
    alerts_close(trigger.company_id, kind=Alert.Kind.LOOP, subject=str(trigger.pk))
    return True


def _batches(trigger: Trigger, files: dict[str, str]) -> list[dict[str, str]]:
    batches: list[dict[str, str]] = []
    room = 0
    for name in sorted(files):
        room -= (length := len(trigger.folder) + len(name) + 2)
        if room < 0:
            batches.append({})
            room = MOST_CHARACTERS_OF_NAMES - length
        batches[-1][name] = files[name]
    return batches


def _versions(found: dict[str, Stamp]) -> dict[str, str]:
    return {name: stamp.version for name, stamp in found.items()}


def _is_within(stamp: Stamp, times: list[tuple[datetime, datetime | None]], last: datetime) -> bool:
    """A file that is older than the last look came with a folder that was moved, who knows when."""
    at = stamp.changed_at
    return any(
        at < last.timestamp() or began.timestamp() <= at <= (ended or began).timestamp()
        for began, ended in times
    )


def _agent_may_write(trigger: Trigger) -> bool:
    """By this trigger's leave, or because the agent works in that folder anyway."""
    if trigger.agent_writes == Trigger.Writes.ANYWHERE:
        return True
    folder = Path(trigger.folder)
    places = [Path(os.path.expanduser(each)).resolve() for each in _workplaces(trigger.routine)]
    return any(folder.is_relative_to(place) or place.is_relative_to(folder) for place in places)


def _workplaces(routine: Routine) -> list[str]:
    config = routine.assignee_agent.effective_config if routine.assignee_agent else {}
    places = [config.get("cwd"), *(config.get("writablePaths") or [])]
    if routine.project:
        places += routine.project.workspaces.values_list("cwd", flat=True)
    return [place for place in places if place]


def _make_results_folder(path: Path) -> None:
    try:
        path.mkdir(0o777, exist_ok=True)
    except OSError as error:
        problem = _("The folder %(path)s cannot be made: %(cause)s.")
        raise AgainstRule(
            problem % {"path": path, "cause": error.strerror}, field="folder"
        ) from None


def _alert(trigger: Trigger, kind: str, message: str) -> None:
    alert_raise(
        company_id=trigger.company_id,
        kind=kind,
        subject=trigger.pk,
        message=f"{message} " + _("See the routine “%(title)s”.") % {"title": trigger.routine},
        page=trigger.routine.page,
        unless_dismissed_since=trigger.watch.looked_at,
    )


def _close_alert(trigger: Trigger) -> None:
    about = {"kind": Alert.Kind.HOST, "subject": str(trigger.pk)}
    if Alert.objects.filter(company_id=trigger.company_id, closed_at=None, **about).exists():
        alerts_close(trigger.company_id, **about)
