"""Confinement on macOS, through `sandbox-exec`. It has not been tried on a Mac."""

import os
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from runs.engine.confinement.paths import code_paths, hidden_paths, temporary_paths

PROGRAM = "/usr/bin/sandbox-exec"


def is_available() -> bool:
    return os.path.exists(PROGRAM)


def gaps() -> list[str]:
    return ["Confinement on macOS is untested. Run Paperclip as a user of its own."]


@dataclass(frozen=True)
class Sandbox:
    own: list[Path]
    added: list[Path]

    def prepared(self) -> nullcontext[list[int]]:
        """Nothing is prepared here: the confinement begins with the command that `wrap` gives."""
        return nullcontext([])

    def wrap(self, argv: list[str]) -> list[str]:
        """Later rules win. Paths go in as parameters, so none needs quoting."""
        layers = [
            ("allow file-write*", [Path("/dev"), *temporary_paths(), *self.added]),
            ("deny file-write*", code_paths()),
            ("deny file-read-data file-write*", hidden_paths()),
            ("allow file-read* file-write*", self.own),
        ]
        rules = [
            "(version 1) (allow default) (deny file-write*)",
            "(deny signal) (allow signal (target same-sandbox))",
        ]
        parameters: list[str] = []
        for rule, paths in layers:
            for path in paths:
                name = f"P{len(parameters)}"
                parameters += ["-D", f"{name}={os.path.realpath(path)}"]
                rules.append(f'({rule} (subpath (param "{name}")))')
        return [PROGRAM, *parameters, "-p", "\n".join(rules), *argv]
