"""Empties the outbox. Each send has a thread of its own, so a dead endpoint delays only itself."""

import logging
import os
import queue
import threading
import time
from uuid import UUID

from django.utils.translation import gettext as _

from companies.activity import doorbell
from companies.notices import channels, outbox, transports
from companies.notices.models import Delivery
from companies.notices.transports import Undelivered

log = logging.getLogger(__name__)

MOST_AT_ONCE = 32
# The courier does not listen for every write. It looks this often, if anyone would be told.
LOOK_SECONDS = 2
HOUSEKEEPING_SECONDS = 30


class Courier:
    def __init__(self) -> None:
        self._bell = doorbell.Listener(outbox.BELL)
        self._sending: set[UUID] = set()
        self._results: queue.SimpleQueue[tuple[Delivery, Undelivered | None]] = queue.SimpleQueue()
        self._nudged, self._nudge = os.pipe()
        self._next_housekeeping = 0.0

    def turn(self) -> None:
        """Do what is due, then sleep until there may be more."""
        if time.monotonic() >= self._next_housekeeping:
            self._next_housekeeping = time.monotonic() + HOUSEKEEPING_SECONDS
            channels.enrol_members()
            outbox.prune()
        while not self._results.empty():
            os.read(self._nudged, 1)
            delivery, problem = self._results.get()
            self._sending.discard(delivery.channel_id)
            outbox.settle(delivery, problem)
        has_more = outbox.collect()
        for delivery in outbox.claim(MOST_AT_ONCE - len(self._sending), but=list(self._sending)):
            self._sending.add(delivery.channel_id)
            threading.Thread(target=self._send, args=[delivery], daemon=True).start()
        if not has_more:
            pause = LOOK_SECONDS if outbox.listening().exists() else HOUSEKEEPING_SECONDS
            self._bell.wait(pause, self._nudged)

    def _send(self, delivery: Delivery) -> None:
        problem = None
        try:
            with outbox.in_language_of(delivery.channel):
                transports.send(delivery)
        except Undelivered as error:
            problem = error
        except Exception as error:
            # Without its text, which may quote the address.
            log.error("Sending a notice failed with %s.", type(error).__name__)
            problem = Undelivered(_("Paperclip could not put it into a message."), is_final=True)
        self._results.put((delivery, problem))
        os.write(self._nudge, b".")
