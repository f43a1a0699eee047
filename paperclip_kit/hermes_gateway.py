"""Has a Hermes gateway do one run, and follows it there."""

import json
import time
from contextlib import suppress
from urllib.parse import quote

from paperclip_kit.hermes import Meter, report_message
from paperclip_kit.remote import (
    NO_REDIRECTS,
    UNREACHABLE,
    Failed,
    Json,
    as_object,
    run,
    send,
    told_to_stop,
    unreachable,
)
from paperclip_kit.report import report

RUNTIME = "The Hermes gateway"
POLL_SECONDS = 0.3
PATIENCE_SECONDS = 60
_ENDED = ("completed", "failed", "cancelled")


class Gateway:
    def __init__(self, job: Json) -> None:
        self.url = job["url"].rstrip("/").removesuffix("/v1")
        key = {"Authorization": f"Bearer {job['api_key']}"} if job.get("api_key") else {}
        self._headers = job.get("headers", {}) | key

    def call(self, method: str, path: str, body: Json | None = None) -> Json:
        """Empty if a thing that was asked for is not there."""
        content = None if body is None else json.dumps(body).encode()
        status, reply = send(method, self.url + path, self._headers, content, 8)
        if status == 404 and method == "GET":
            return {}
        if 300 <= status < 400:
            raise Failed(NO_REDIRECTS, cause="setup")
        if status >= 400:
            raise Failed(reply[:300].decode(errors="replace"), runtime=RUNTIME, status=status)
        return as_object(reply)


class Conversation:
    """The events of a run lack tool output, cached tokens and the model. Its session has them."""

    def __init__(self, gateway: Gateway, session: str) -> None:
        self._gateway, self._path = gateway, f"/api/sessions/{quote(session, safe='')}"
        self._totals = self._session()
        self._meter = Meter([self._totals] if self._totals else [])
        self.earlier = self._messages()
        self._seen = max((message["id"] for message in self.earlier), default=0)

    def _session(self) -> Json:
        return dict(self._gateway.call("GET", self._path).get("session", {}))

    def _messages(self) -> list[Json]:
        return list(self._gateway.call("GET", f"{self._path}/messages").get("data", []))

    def look(self) -> None:
        totals = self._session()
        if totals and totals != self._totals:
            self._meter.update(totals)
            for message in self._messages():
                if message["id"] > self._seen:
                    self._seen = message["id"]
                    report_message(message)
            self._totals = totals


def follow(job: Json, gateway: Gateway) -> None:
    stop = told_to_stop()
    conversation = Conversation(gateway, job["session"])
    if job["is_resumed"] and not conversation.earlier:
        raise Failed("The gateway no longer has this conversation.", cause="session")
    # The gateway stores a session's messages, but sends the model only those that it is given.
    history = [
        {"role": message["role"], "content": message["content"]}
        for message in conversation.earlier
        if message["role"] in ("user", "assistant") and message.get("content")
    ]
    body = job.get("payload_template", {}) | {
        "input": job["prompt"],
        "instructions": job["instructions"],
        "session_id": job["session"],
        "conversation_history": history,
    }
    if stop.is_set():
        return
    path = f"/v1/runs/{gateway.call('POST', '/v1/runs', body)['run_id']}"
    report("session", id=job["session"])
    state: Json = {}
    try:
        heard_at = time.monotonic()
        while state.get("status") not in _ENDED and not stop.wait(POLL_SECONDS):
            try:
                state = gateway.call("GET", path)
                conversation.look()
                heard_at = time.monotonic()
            except UNREACHABLE:
                if time.monotonic() - heard_at > PATIENCE_SECONDS:
                    raise
                continue
            if not state:
                raise Failed("The gateway has lost the run. Was it restarted?", cause="transient")
            if state["status"] == "waiting_for_approval":
                report("notice", text="Hermes asked to run a risky command, and was refused.")
                gateway.call("POST", f"{path}/approval", {"choice": "deny"})
    finally:
        if state.get("status") not in _ENDED:
            with suppress(Failed, *UNREACHABLE):
                gateway.call("POST", f"{path}/stop", {})
                conversation.look()
    if state.get("status") != "completed":
        raise Failed(state.get("error") or "The run was stopped.", runtime=RUNTIME)
    report("result", summary=state.get("output", "").strip())


def work(job: Json) -> None:
    try:
        follow(job, Gateway(job))
    except UNREACHABLE as error:
        raise unreachable(job["url"], error) from error


if __name__ == "__main__":
    run(work)
