"""Runs Hermes, which prints only its last words, and reports the rest from its database.

The agent can write to that database, so it is read here, inside the confinement.
"""

import json
import os
import re
import signal
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from paperclip_kit.report import report

RUNTIME = "Hermes"
POLL_SECONDS = 0.25
TOKENS = {
    "inputTokens": "input_tokens",
    "cachedInputTokens": "cache_read_tokens",
    "cacheWriteTokens": "cache_write_tokens",
    "outputTokens": "output_tokens",
}
# A session, those that continue it after a compression, and those of its sub-agents.
_FAMILY = """
    WITH RECURSIVE family(id) AS (
        SELECT id FROM sessions WHERE id = :resumed OR source = :source
        UNION SELECT sessions.id FROM sessions JOIN family ON parent_session_id = family.id
    )
"""
_SESSION = f"{_FAMILY} SELECT id FROM sessions WHERE id IN family ORDER BY started_at LIMIT 1"
_MESSAGES = (
    f"{_FAMILY} SELECT * FROM messages WHERE session_id IN family AND id > :seen ORDER BY id"
)
_USAGE = f"""{_FAMILY}
    SELECT model, max(billing_provider) AS provider, sum(api_call_count) AS api_call_count,
        sum(estimated_cost_usd) AS estimated_cost_usd,
        {", ".join(f"sum({column}) AS {column}" for column in TOKENS.values())}
    FROM session_model_usage WHERE session_id IN family GROUP BY model
"""
Row = dict[str, Any]


def report_message(message: Row) -> None:
    if message["role"] == "tool":
        report("tool_result", id=message.get("tool_call_id"), output=message.get("content"))
    elif message["role"] == "assistant":
        for kind, key in (("thinking", "reasoning"), ("message", "content")):
            if message.get(key):
                report(kind, text=message[key])
        calls = message.get("tool_calls") or []
        for call in json.loads(calls) if isinstance(calls, str) else calls:
            name, given = call["function"]["name"], call["function"]["arguments"]
            with suppress(ValueError, TypeError):
                given = json.loads(given)
            report("tool_call", id=call.get("id"), name=name, input=given)


class Meter:
    """Hermes counts a whole session. This reports what was added since the run began."""

    def __init__(self, before: list[Row]) -> None:
        self._before = {row["model"]: row for row in before}
        self._latest = dict(self._before)

    def update(self, row: Row) -> None:
        def since(earlier: dict[str, Row], column: str) -> Any:
            return (row.get(column) or 0) - (earlier.get(row["model"], {}).get(column) or 0)

        if newest := sum(since(self._latest, column) for column in TOKENS.values()):
            report(
                "usage",
                isTotal=True,
                provider=row.get("provider"),
                model=row["model"],
                costUsd=since(self._before, "estimated_cost_usd") or None,  # 0 means "unknown"
                contextTokens=newest // max(since(self._latest, "api_call_count"), 1),
                **{name: since(self._before, column) for name, column in TOKENS.items()},
            )
            self._latest[row["model"]] = row


class Watcher:
    def __init__(self, database: Path, source: str, resumed: str) -> None:
        self._database, self._session = database, ""
        self.last_words = ""
        self._names: Row = {"source": source, "resumed": resumed, "seen": 0}
        self._names["seen"] = max((row["id"] for row in self._rows(_MESSAGES)), default=0)
        self._meter = Meter(self._rows(_USAGE))

    def _rows(self, query: str) -> list[Row]:
        if not self._database.exists():
            return []
        with closing(sqlite3.connect(self._database, timeout=20)) as connection:
            connection.row_factory = sqlite3.Row
            try:
                return [dict(row) for row in connection.execute(query, self._names)]
            except sqlite3.OperationalError as error:
                if "no such table" not in str(error):  # Hermes is still making them
                    raise
                return []

    def look(self) -> None:
        for row in [] if self._session else self._rows(_SESSION):
            self._session = row["id"]
            report("session", id=self._session)
        for message in self._rows(_MESSAGES):
            self._names["seen"] = message["id"]
            report_message(message)
            if message["role"] == "assistant":
                self.last_words = message["content"] or ""
        for row in self._rows(_USAGE):
            self._meter.update(row)


def report_outcome(exit_code: int, stdout: str, stderr: str, last_words: str = "") -> None:
    if found := re.search(r"^session_id: (\S+)$", stderr, re.MULTILINE):
        report("session", id=found[1])
    if exit_code:  # the error is where the answer would be
        error = re.sub(r"(?m)^\s*⚠.*", "", stdout).strip() or stderr  # less its warnings
        report("failure", runtime=RUNTIME, message=error[-500:])
    elif re.search(r"^⚠️ +Reached maximum iterations", stdout, re.MULTILINE):
        report("failure", cause="turn_limit", message="The run used all its turns.")
    elif stdout.strip():
        report("result", summary=last_words or stdout.strip())  # stdout has warnings too
    else:
        report("failure", cause="no_result", message=f"{RUNTIME} gave no result.")


def main(source: str, resumed: str, *argv: str) -> int:
    signal.signal(signal.SIGTERM, lambda *_: None)  # Hermes gets its own: count its last request
    watcher = Watcher(Path(os.environ["HERMES_HOME"], "state.db"), source, resumed)
    # The prompt's loader is for Hermes alone: here, it would put the prompt on the command line.
    env = os.environ | {"PYTHONPATH": os.environ["HERMES_MANAGED_DIR"]}
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        hermes = subprocess.Popen(argv, stdout=stdout, stderr=stderr, env=env)
        while hermes.returncode is None:
            with suppress(subprocess.TimeoutExpired):
                hermes.wait(POLL_SECONDS)
            watcher.look()
        said, complained = (
            os.pread(file.fileno(), 2**20, 0).decode(errors="replace") for file in (stdout, stderr)
        )
    sys.stderr.write(complained)
    report_outcome(hermes.returncode, said, complained, watcher.last_words)
    return hermes.returncode if hermes.returncode >= 0 else 128 - hermes.returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
