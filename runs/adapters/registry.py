from importlib.metadata import entry_points

from django.utils.module_loading import import_string

from agents.staff import runtimes
from runs.adapters.base import Adapter

BUILT_IN = [
    "runs.adapters.claude.ClaudeAdapter",
    "runs.adapters.process.ProcessAdapter",
    "runs.adapters.scripted.ScriptedAdapter",
]

ADAPTERS: dict[str, Adapter] = {}


def load() -> None:
    plugins = [point.load() for point in entry_points(group="paperclip.adapters")]
    for kind in [*map(import_string, BUILT_IN), *plugins]:
        ADAPTERS[kind.name] = kind()
        runtimes.register(runtimes.Runtime(kind.name, kind.label, kind.config))
