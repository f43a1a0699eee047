"""What the programs that speak to a gateway or a web service share."""

import base64
import json
import signal
import sys
import threading
import urllib.error
import urllib.request
from collections.abc import Callable
from http.client import HTTPException
from typing import Any
from urllib.parse import unquote, urlsplit

from paperclip_kit.report import report

Json = dict[str, Any]
MAX_REPLY = 16 * 2**20
NO_REDIRECTS = "Redirects are not followed: set the final address."
# What a failed connection raises, short of an HTTP status.
UNREACHABLE = (OSError, HTTPException)


class Failed(Exception):
    """Its arguments are the fields of a `failure` report."""

    def __init__(self, message: str, **fields: Any) -> None:
        super().__init__(message)
        self.fields = {"message": message, **fields}


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *_: Any) -> None:
        return None


def send(
    method: str, url: str, headers: dict[str, str], body: bytes | None, seconds: float | None
) -> tuple[int, bytes]:
    """The status and body of the reply, whatever the status. Redirects are not followed."""
    parts = urlsplit(url)
    own = {"Content-Type": "application/json", "User-Agent": "Paperclip"}
    if parts.username:
        pair = f"{unquote(parts.username)}:{unquote(parts.password or '')}"
        own["Authorization"] = f"Basic {base64.b64encode(pair.encode()).decode()}"
        url = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
    request = urllib.request.Request(url, body, own | headers, method=method)
    try:
        reply = urllib.request.build_opener(_NoRedirects).open(request, timeout=seconds)
    except urllib.error.HTTPError as refusal:
        reply = refusal
    with reply:
        return reply.status, reply.read(MAX_REPLY)


def as_object(content: bytes) -> Json:
    try:
        value = json.loads(content)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def unreachable(url: str, error: BaseException) -> Failed:
    host = urlsplit(url).netloc.rpartition("@")[2]
    reason = getattr(error, "reason", error)
    return Failed(f"{host} could not be reached: {reason}", cause="transient")


def told_to_stop() -> threading.Event:
    """Set by SIGTERM, which then leaves the program time to stop the work at the other end."""
    stop = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stop.set())
    return stop


def run(work: Callable[[Json], None]) -> None:
    """Do the job that is on standard input, where no other process can read its secrets."""
    try:
        work(json.loads(sys.stdin.buffer.read()))
    except Failed as failure:
        report("failure", **failure.fields)
        sys.exit(1)
