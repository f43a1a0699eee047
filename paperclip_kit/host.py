"""A model or Python agent's side of its run: what it was given, and its line to the supervisor."""

import ctypes
import importlib.util
import json
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from paperclip_kit.client import Client

Json = dict[str, Any]

PR_SET_DUMPABLE = 4


class RunFailure(Exception):
    """Ends the run. `cause` is one of the supervisor's, and decides whether it is tried again."""

    def __init__(self, cause: str, message: str, **details: Any) -> None:
        super().__init__(message)
        self.cause, self.details = cause, details


class Host:
    def __init__(self) -> None:
        self.plan = _take_plan()
        self.config: Json = self.plan["config"]
        self.run_id = os.environ.get("PAPERCLIP_RUN_ID", "")
        self.task_id = os.environ.get("PAPERCLIP_TASK_ID")
        self.company = f"/companies/{os.environ.get('PAPERCLIP_COMPANY_ID')}"
        self.workspace = Path.cwd()
        self.home = Path(self.plan["home"])
        self.store = Path(self.plan["store"])  # for this task, and for one run at a time
        # Reports keep standard output to themselves, so that no stray print can break one.
        self._reports = os.fdopen(os.dup(1), "w", encoding="ascii")
        self._lock = threading.RLock()
        os.dup2(2, 1)
        sys.stdout = sys.stderr

    @cached_property
    def api(self) -> "Client":
        from paperclip_kit.client import Client

        return Client()

    def report(self, kind: str, /, **fields: Any) -> None:
        line = json.dumps({"paperclip": kind, **fields}, default=str)
        with self._lock:
            self._reports.write(line + "\n")
            self._reports.flush()

    def standing(self) -> Json:
        """What the server has booked for this run, and whether it wants it to stop."""
        return self.api.get(f"/heartbeat-runs/{self.run_id}/standing")

    @contextmanager
    def reporting_failure(self) -> Iterator[None]:
        try:
            yield
        except RunFailure as failure:
            self.report("failure", cause=failure.cause, message=str(failure), **failure.details)
            sys.exit(1)


def _take_plan() -> Json:
    """The plan holds keys. Once it is read, no program that this one starts can get at it."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_DUMPABLE, 0, 0, 0, 0)
    plan = json.loads(sys.stdin.buffer.read())
    Path(plan["path"]).unlink(missing_ok=True)
    with open(os.devnull) as nothing:
        os.dup2(nothing.fileno(), 0)
    return plan


def import_file(name: str) -> ModuleType:
    """Run a person's Python file, which may import its neighbours."""
    path = Path(name).expanduser().resolve()
    module_name = f"agent_{path.stem}"
    spec = importlib.util.spec_from_file_location(module_name, path)
    if not path.is_file() or spec is None:
        raise RunFailure("setup", f"There is no Python file at {path}. Give its full path.")
    sys.path.append(str(path.parent))
    module = sys.modules[module_name] = importlib.util.module_from_spec(spec)
    try:
        # Not from cached bytecode, which misses an edit of the same length in the same second.
        exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    except (Exception, SystemExit) as error:
        raise RunFailure("setup", f"{path.name} could not be loaded: {explained(error)}") from error
    return module


def explained(error: BaseException) -> str:
    """One line for a person. The traceback goes to the run's log."""
    import traceback

    traceback.print_exception(error)
    if isinstance(error, ModuleNotFoundError) and error.name:
        return f"It needs the package {error.name}. Install that for {sys.executable}."
    return f"{type(error).__name__}: {error}"[:1000]
