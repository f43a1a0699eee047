"""The agent's skills, the files in its folder, and a shell that starts there."""

import io
import os
import re
import signal
import subprocess
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from select import select

from paperclip_kit.tools.base import Tool, ToolError, as_tool, current_call

MAX_FILE_BYTES = 10 * 2**20
MAX_LISTED = 500
KEPT_BYTES = 2**20
PROGRESS_SECONDS = 5


def file_tools(workspace: Path) -> list[Tool]:
    root = workspace.resolve()

    def inside(path: str) -> Path:
        if not (real := (root / path).resolve()).is_relative_to(root):
            raise ToolError(f"{path} is outside your workspace. Give a path inside it.")
        return real

    def text_of(path: str) -> str:
        file = inside(path)
        if not file.is_file():
            raise ToolError(f"There is no file {path}. list_files shows what there is.")
        if file.stat().st_size > MAX_FILE_BYTES:
            raise ToolError(f"{path} is larger than {MAX_FILE_BYTES // 2**20} MiB.")
        try:
            return file.read_bytes().decode()
        except UnicodeDecodeError:
            raise ToolError(f"{path} is not UTF-8 text.") from None

    def list_files(path: str = ".") -> str:
        """List a folder of your workspace."""
        names = sorted(each.name + "/" * each.is_dir() for each in inside(path).iterdir())
        more = [f"({len(names) - MAX_LISTED} more)"] if len(names) > MAX_LISTED else []
        return "\n".join(names[:MAX_LISTED] + more) or "(empty)"

    def read_file(path: str, first_line: int = 1, lines: int | None = None) -> str:
        """Read a text file in your workspace, or some of its lines."""
        text = io.StringIO(text_of(path).removeprefix("\ufeff"), newline=None)
        return "".join(text.readlines()[max(first_line - 1, 0) :][:lines])

    def write_file(path: str, content: str) -> str:
        """Create or replace a text file in your workspace."""
        file, data = inside(path), content.encode()
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data)
        return f"Wrote {len(data)} bytes."

    def edit_file(path: str, old: str, new: str) -> str:
        """Replace a piece of text that occurs exactly once in a file."""
        text = text_of(path)
        if "\r\n" in text:  # read_file did not show them
            old, new = (re.sub(r"\r?\n", "\r\n", each) for each in (old, new))
        if not old or text.count(old) != 1:
            raise ToolError(f"That text occurs {text.count(old)} times. It must occur once.")
        return write_file(path, text.replace(old, new))

    return [as_tool(each) for each in (list_files, read_file, write_file, edit_file)]


def skill_tools(folder: Path) -> list[Tool]:
    """The model sees what each skill is for, and reads one only when it needs it."""
    files = {str(path.relative_to(folder)): path for path in folder.rglob("*") if path.is_file()}
    lines = []
    for path in sorted(folder.glob("*/SKILL.md")):
        about = re.search(r"^description:[ >|-]*\s*(.+(?:\n +.+)*)", path.read_text("utf-8"), re.M)
        lines.append(f"- {path.parent.name}: {' '.join(about[1].split())[:500] if about else ''}")

    def read_skill(skill: str, file: str = "SKILL.md") -> str:
        if f"{skill}/{file}" not in files:
            raise ToolError(f"There is no such file. There are: {', '.join(sorted(files))}.")
        return files[f"{skill}/{file}"].read_text("utf-8")

    read_skill.__doc__ = "Read one of your skills before work that it fits:\n" + "\n".join(lines)
    return [as_tool(read_skill)] if lines else []


def shell_tool(workspace: Path) -> Tool:
    def shell(command: str) -> str:
        """Run a command with sh in your workspace, and return what it printed."""
        with subprocess.Popen(
            ["/bin/sh", "-c", command],
            cwd=workspace,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        ) as process:
            current_call().abort = partial(_kill_group, process.pid)
            output = _output_of(process)
        if process.returncode:
            raise ToolError(f"{output}\nExit code {process.returncode}.".lstrip())
        return output

    return as_tool(shell)


def _kill_group(pid: int) -> None:
    with suppress(ProcessLookupError):
        os.killpg(pid, signal.SIGKILL)


def _output_of(process: subprocess.Popen[bytes]) -> str:
    """Read until the command exits, though something that it left behind may hold the pipe."""
    assert process.stdout is not None
    head, tail, total = b"", b"", 0
    began = told = time.monotonic()
    while True:
        has_exited = process.poll() is not None
        if select([process.stdout], [], [], 0 if has_exited else 0.2)[0]:
            if not (data := os.read(process.stdout.fileno(), KEPT_BYTES)):
                break
            room, total = KEPT_BYTES - len(head), total + len(data)
            head, tail = head + data[:room], (tail + data[room:])[-KEPT_BYTES:]
        if has_exited:
            break
        if (now := time.monotonic()) - told >= PROGRESS_SECONDS:
            told = now
            current_call().progress(f"{now - began:.0f} s, {total:,} bytes of output")
    left_out = total - len(head) - len(tail)
    gap = f"\n({left_out:,} bytes left out)\n".encode() if left_out else b""
    return (head + gap + tail).decode(errors="replace")
