"""Hears of changes in this host's watched folders, and has each looked at once it is quiet."""

import logging
import threading
import time
from uuid import UUID

from django.conf import settings

from agents.routines.folders import Folder
from agents.routines.models import Routine, Trigger
from agents.routines.services import files
from companies.activity import doorbell

log = logging.getLogger(__name__)

# For what raises no event: a network drive, a folder that came back, a company that was resumed.
RESCAN_SECONDS = 30


class _Events(threading.Thread):
    """One folder's file events, which only ever set a flag."""

    def __init__(self, folder: Folder) -> None:
        super().__init__(daemon=True)
        self.folder = folder
        self.stirred, self.ended = threading.Event(), threading.Event()
        self.next_look = 0.0

    def run(self) -> None:
        import watchfiles

        try:
            batches = watchfiles.watch(
                self.folder.path,
                watch_filter=lambda _change, path: self.folder.may_matter(path),
                recursive=self.folder.depth > 0,
                stop_event=self.ended,
                step=250,
                rust_timeout=1000,
                yield_on_timeout=True,
                ignore_permission_denied=True,
            )
            # The first batch may be empty. It shows that nothing can slip by any more.
            for number, changes in enumerate(batches):
                if changes or number == 0:
                    self.stirred.set()
        except (OSError, RuntimeError) as error:
            log.info("No file events for %s, which is still looked at: %s", self.folder.path, error)


class Watcher:
    def __init__(self) -> None:
        self._bell = doorbell.Listener(files.BELL)
        self._watched: dict[UUID, _Events] = {}
        self._next_reload = 0.0

    def turn(self) -> None:
        """Do what is due, then sleep until there may be more."""
        if time.monotonic() >= self._next_reload:
            self._reload()
        for trigger_id, events in self._watched.items():
            if events.stirred.is_set() or time.monotonic() >= events.next_look:
                events.stirred.clear()
                events.next_look = time.monotonic() + RESCAN_SECONDS
                if not files.look(trigger_id):
                    events.stirred.set()
        if self._bell.wait(files.SETTLE_SECONDS if self._watched else RESCAN_SECONDS):
            self._next_reload = 0

    def _reload(self) -> None:
        triggers = Trigger.objects.filter(
            watch__host=settings.HOST_NAME, enabled=True, routine__status=Routine.Status.ACTIVE
        )
        wanted = {trigger.pk: Folder.of(trigger) for trigger in triggers}
        for trigger_id, events in list(self._watched.items()):
            if wanted.get(trigger_id) != events.folder or not events.is_alive():
                self._watched.pop(trigger_id).ended.set()
        for trigger_id in wanted.keys() - self._watched.keys():
            self._watched[trigger_id] = events = _Events(wanted[trigger_id])
            events.start()
        self._next_reload = time.monotonic() + RESCAN_SECONDS
