"""Sends a wake to a web service, and reports what it answers, at once or later."""

import hmac
import json
import socket
import time
import urllib.error
from contextlib import suppress
from urllib.parse import urlsplit

from paperclip_kit.remote import (
    NO_REDIRECTS,
    UNREACHABLE,
    Failed,
    Json,
    as_object,
    run,
    send,
    unreachable,
)
from paperclip_kit.report import report

POLL_SECONDS = 1
_CAUSES = {401: "login", 403: "login", 404: "not_found", 429: "rate_limit", 503: "transient"}
_COUNTS = ("inputTokens", "cachedInputTokens", "cacheWriteTokens", "outputTokens", "costUsd")


def signed(body: bytes, secret: str) -> dict[str, str]:
    now = str(int(time.time()))
    digest = hmac.new(secret.encode(), f"{now}.".encode() + body, "sha256").hexdigest()
    return {"X-Paperclip-Timestamp": now, "X-Paperclip-Signature": f"sha256={digest}"}


def deliver(job: Json) -> tuple[int, bytes]:
    body = json.dumps(job["body"]).encode()
    headers = job.get("headers", {}) | {"X-Paperclip-Run-Id": job["body"]["runId"]}
    if secret := job.get("signing_secret"):
        headers |= signed(body, secret)
    seconds = job.get("timeout_ms", 0) / 1000 or None
    try:
        return send(job.get("method", "POST"), job["url"], headers, body, seconds)
    except urllib.error.URLError as error:  # it was never sent, so it is safe to send again
        raise unreachable(job["url"], error) from error
    except UNREACHABLE as error:
        raise Failed(f"The service took the request and gave no answer: {error}") from error


def report_usage(answer: Json) -> None:
    if isinstance(usage := answer.get("usage"), dict):
        counts = {name: usage[name] for name in _COUNTS if type(usage.get(name)) in (int, float)}
        if counts:
            names = {name: usage.get(name) for name in ("provider", "model")}
            report("usage", isTotal=True, **names, **counts)


def await_result(job: Json) -> Json:
    report("notice", text="The service has accepted the work. Waiting for its report.")
    headers, latest = {"Authorization": f"Bearer {job['result_token']}"}, dict[str, object]()
    while latest.get("status") not in ("succeeded", "failed"):
        time.sleep(POLL_SECONDS)
        with suppress(*UNREACHABLE):  # the server may be restarting
            status, content = send("GET", job["result_url"], headers, None, 30)
            if status == 200 and (answer := as_object(content)) != latest:
                latest = answer
                report_usage(latest)
                if latest.get("status") == "running" and latest.get("summary"):
                    report("message", text=latest["summary"])
    return latest


def work(job: Json) -> None:
    status, content = deliver(job)
    if not 200 <= status < 300:
        words = content[:300].decode(errors="replace").strip()
        hint = NO_REDIRECTS if status < 400 else words
        raise Failed(f"The service answered {status}. {hint}".strip(), cause=_CAUSES.get(status))
    if status == 202 and job.get("wait_for_result", True):
        answer = await_result(job)
    else:
        report_usage(answer := as_object(content))
    if answer.get("status") == "failed":
        raise Failed(str(answer.get("error") or "The service reported a failure."))
    summary = answer.get("summary") or f"The service answered {status}."
    report("result", summary=summary, output=answer.get("output"))


def knock(job: Json) -> None:
    """For the set-up test. A request would start work, so this only connects."""
    parts = urlsplit(job["url"])
    port = parts.port or (443 if parts.scheme == "https" else 80)
    try:
        socket.create_connection((parts.hostname, port), timeout=10).close()
    except OSError as error:
        raise unreachable(job["url"], error) from error
    report("result", summary="The service takes connections. No request was sent.")


if __name__ == "__main__":
    run(lambda job: work(job) if "body" in job else knock(job))
