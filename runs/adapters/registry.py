"""Every adapter: ours, and those that other packages name under `paperclip.adapters`."""

import logging
import shutil
from dataclasses import dataclass
from importlib.metadata import EntryPoint, entry_points

from django.utils.module_loading import import_string

from agents.staff import runtimes
from runs.adapters.base import Adapter

log = logging.getLogger(__name__)

BUILT_IN = [
    "runs.adapters.model.ModelAdapter",
    "runs.adapters.claude.ClaudeAdapter",
    "runs.adapters.codex.CodexAdapter",
    "runs.adapters.gemini.GeminiAdapter",
    "runs.adapters.opencode.OpenCodeAdapter",
    "runs.adapters.pi.PiAdapter",
    "runs.adapters.hermes.HermesAdapter",
    "runs.adapters.cursor.CursorAdapter",
    "runs.adapters.gateways.HermesGatewayAdapter",
    "runs.adapters.gateways.OpenClawAdapter",
    "runs.adapters.http.HttpAdapter",
    "runs.adapters.python.PythonAdapter",
    "runs.adapters.process.ProcessAdapter",
    "runs.adapters.scripted.ScriptedAdapter",
]

ADAPTERS: dict[str, Adapter] = {}


@dataclass(frozen=True)
class Listing:
    name: str
    label: str
    origin: str = ""  # the package and version of a plug-in
    program: str = ""  # empty if it needs none
    path: str | None = None
    install_hint: str = ""
    error: str = ""  # why a plug-in could not be loaded

    @property
    def is_present(self) -> bool:
        return not self.error and (not self.program or self.path is not None)


_origins: dict[str, str] = {}
_broken: list[Listing] = []


def load() -> None:
    for path in BUILT_IN:
        _add(import_string(path))
    for point in entry_points(group="paperclip.adapters"):
        _add_plugin(point)


def _add(kind: type[Adapter]) -> None:
    runtime = runtimes.Runtime(kind.name, kind.label, kind.config)
    ADAPTERS[kind.name] = kind()
    runtimes.register(runtime)


def _add_plugin(point: EntryPoint) -> None:
    origin = f"{point.dist.name} {point.dist.version}" if point.dist else point.module
    try:
        kind = point.load()
        if not (isinstance(kind, type) and issubclass(kind, Adapter)):
            raise TypeError(f"{point.value} is not a subclass of Adapter")
        if kind.name in ADAPTERS:
            raise ValueError(f"another runtime is already named {kind.name}")
        _add(kind)
        _origins[kind.name] = origin
    except Exception as error:  # one broken package must not stop every agent
        log.warning("The runtime %s, from %s, could not be loaded: %s", point.name, origin, error)
        _broken.append(Listing(point.name, point.name, origin, error=str(error)))


def catalogue() -> list[Listing]:
    working = [
        Listing(
            name,
            adapter.label,
            _origins.get(name, ""),
            adapter.program,
            shutil.which(adapter.program) if adapter.program else None,
            adapter.install_hint,
        )
        for name, adapter in ADAPTERS.items()
    ]
    return working + _broken
