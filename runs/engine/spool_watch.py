import os
import sys

from runs.engine.spool import spool_folder

if sys.platform == "linux":
    from inotify_simple import INotify, flags

    class SpoolWatch:
        """Says which runs' spools have changed."""

        longest_wait = 1.0

        def __init__(self) -> None:
            self._inotify = INotify(nonblocking=True)
            self._inotify.add_watch(spool_folder(), flags.MODIFY | flags.CLOSE_WRITE)
            self.descriptors = [self._inotify.fileno()]

        def changed(self) -> set[str]:
            return {event.name.partition(".")[0] for event in self._inotify.read(timeout=0)}

else:

    class SpoolWatch:
        longest_wait = 0.05
        descriptors: list[int] = []

        def changed(self) -> set[str]:
            return spooled_runs()


def spooled_runs() -> set[str]:
    return {name.partition(".")[0] for name in os.listdir(spool_folder())}
