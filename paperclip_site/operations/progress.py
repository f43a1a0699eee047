import sys
import time


class ProgressLine:
    """Shows how far a long command is: in place on a terminal, every few seconds in a log."""

    def __init__(self) -> None:
        self._is_terminal = sys.stderr.isatty()
        self._shown_at = 0.0

    def __call__(self, what: str, done: int, total: int) -> None:
        now, is_last = time.monotonic(), done >= total
        if is_last or now - self._shown_at > (0.1 if self._is_terminal else 5):
            self._shown_at = now
            end = "\r" if self._is_terminal and not is_last else "\n"
            print(f"{done:,} of {total:,} {what}", end=end, file=sys.stderr, flush=True)
