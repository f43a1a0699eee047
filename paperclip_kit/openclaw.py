"""Has an OpenClaw gateway do one run, and follows it there. It speaks protocol 4."""

import base64
import hashlib
import json
import sys
import time
from contextlib import suppress
from itertools import count

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import load_pem_private_key
from websockets.exceptions import SecurityError, WebSocketException
from websockets.sync.client import ClientConnection, connect

from paperclip_kit.remote import (
    MAX_REPLY,
    NO_REDIRECTS,
    Failed,
    Json,
    run,
    told_to_stop,
    unreachable,
)
from paperclip_kit.report import report

RUNTIME = "The OpenClaw gateway"
PROTOCOL = 4
ANSWER_SECONDS = 30
ABORT_SECONDS = 8
_TOKENS = {
    "inputTokens": "input",
    "cachedInputTokens": "cacheRead",
    "cacheWriteTokens": "cacheWrite",
    "outputTokens": "output",
}


def _text(raw: bytes) -> str:
    return base64.urlsafe_b64encode(raw).decode().rstrip("=")


def _device_key(job: Json) -> Ed25519PrivateKey:
    if not (pem := job.get("device_private_key_pem")):
        return Ed25519PrivateKey.from_private_bytes(bytes.fromhex(job["device_seed"]))
    with suppress(ValueError, TypeError):
        if isinstance(key := load_pem_private_key(pem.encode(), None), Ed25519PrivateKey):
            return key
    raise Failed("devicePrivateKeyPem must be an Ed25519 key with no password.", cause="setup")


def greeting(job: Json, challenge: Json) -> Json:
    client = {
        "id": job.get("client_id", "gateway-client"),
        "mode": job.get("client_mode", "backend"),
        "version": "paperclip",
        "platform": sys.platform,
    }
    role, scopes = job.get("role", "operator"), job.get("scopes", ["operator.admin"])
    auth = {"token": job.get("auth_token"), "password": job.get("password")}
    params = {
        "minProtocol": PROTOCOL,
        "maxProtocol": PROTOCOL,
        "client": client,
        "role": role,
        "scopes": scopes,
        "caps": ["tool-events"],
        "auth": {name: value for name, value in auth.items() if value},
    }
    if not job.get("disable_device_auth"):
        key = _device_key(job)
        public = key.public_key().public_bytes_raw()
        device, at, nonce = hashlib.sha256(public).hexdigest(), challenge["ts"], challenge["nonce"]
        claims = ["v3", device, client["id"], client["mode"], role, ",".join(scopes), str(at)]
        claims += [auth["token"] or "", nonce, client["platform"], ""]
        params["device"] = {
            "id": device,
            "publicKey": _text(public),
            "signature": _text(key.sign("|".join(claims).encode())),
            "signedAt": at,
            "nonce": nonce,
        }
    return params


def refusal(frame: Json) -> Failed:
    error = frame.get("error", {})
    message = error.get("message", "The request was refused.")
    if "pairing required" in message:
        advice = "Approve Paperclip on the gateway's machine with `openclaw devices approve`."
        return Failed(f"{RUNTIME} does not know this device. {advice}", cause="login")
    return Failed(message, runtime=RUNTIME)


class Transcript:
    """Turns the gateway's frames about one run into reports."""

    def __init__(self, run_id: str) -> None:
        self._run_id = run_id
        self._counted: set[str] = set()

    def read_event(self, frame: Json) -> None:
        payload = frame.get("payload") or {}
        if frame["event"] == "agent" and payload.get("runId") == self._run_id:
            data = payload["data"]
            if payload["stream"] == "tool" and data["phase"] == "start":
                report(
                    "tool_call", id=data["toolCallId"], name=data["name"], input=data.get("args")
                )
            elif payload["stream"] == "tool" and data["phase"] == "result":
                output = (data.get("result") or {}).get("content")
                report(
                    "tool_result", id=data["toolCallId"], output=output, isError=data.get("isError")
                )
        elif frame["event"] == "session.message":
            message = payload["message"]
            is_ours = message.get("__openclaw", {}).get("runId") == self._run_id
            if (
                is_ours
                and message["role"] == "assistant"
                and payload["messageId"] not in self._counted
            ):
                self._counted.add(payload["messageId"])
                self._read_message(message)

    def _read_message(self, message: Json) -> None:
        for block in message["content"] if isinstance(message["content"], list) else ():
            if block["type"] in ("text", "thinking"):
                kind = "message" if block["type"] == "text" else "thinking"
                report(kind, text=block[block["type"]])
        self._report_usage(message)

    def _report_usage(self, holder: Json, **more: bool) -> None:
        usage = holder.get("usage") or {}
        tokens = {name: usage.get(key, 0) for name, key in _TOKENS.items()}
        if any(tokens.values()):
            cost = usage.get("cost", {}).get("total") or None  # 0 when it has no price
            names = {name: holder.get(name) for name in ("provider", "model")}
            report("usage", costUsd=cost, **names, **tokens, **more)

    def read_outcome(self, frame: Json) -> None:
        if not frame["ok"]:
            raise refusal(frame)
        outcome = frame["payload"]
        if outcome["status"] != "ok":
            raise Failed(f"{RUNTIME} ended the run: {outcome.get('summary')}.")
        self._report_usage(outcome["result"]["meta"].get("agentMeta", {}), isTotal=True)
        texts = [part["text"] for part in outcome["result"]["payloads"] if part.get("text")]
        report("result", summary="\n\n".join(texts))


class Gateway:
    def __init__(self, socket: ClientConnection, transcript: Transcript) -> None:
        self._socket, self._transcript, self._ids = socket, transcript, count(1)

    def ask(self, method: str, params: Json) -> str:
        request_id = str(next(self._ids))
        frame = {"type": "req", "id": request_id, "method": method, "params": params}
        self._socket.send(json.dumps(frame))
        return request_id

    def answer(self, request_id: str, seconds: float) -> Json:
        """The next response to the request. Events that come first are reported."""
        deadline = time.monotonic() + seconds
        while True:
            frame: Json = json.loads(self._socket.recv(max(deadline - time.monotonic(), 0)))
            if frame["type"] == "event":
                self._transcript.read_event(frame)
            elif frame.get("id") == request_id:
                return frame

    def call(self, method: str, params: Json, seconds: float = ANSWER_SECONDS) -> None:
        if not (frame := self.answer(self.ask(method, params), seconds))["ok"]:
            raise refusal(frame)


def follow(job: Json, socket: ClientConnection) -> None:
    session, run_id = job["session"], job["run_id"]
    key = (
        session
        if session.startswith("agent:")
        else f"agent:{job.get('agent_id', 'main')}:{session}"
    )
    gateway = Gateway(socket, transcript := Transcript(run_id))
    gateway.call("connect", greeting(job, json.loads(socket.recv(ANSWER_SECONDS))["payload"]))
    gateway.call("sessions.messages.subscribe", {"key": key})
    stop = told_to_stop()
    params = job.get("payload_template", {}) | {
        "message": job["prompt"],
        "extraSystemPrompt": job["instructions"],
        "sessionKey": key,
        "idempotencyKey": run_id,
    }
    request = gateway.ask("agent", params)
    report("session", id=session)
    is_accepted = False
    while not (stop.is_set() and is_accepted):
        with suppress(TimeoutError):
            frame = gateway.answer(request, 0.1)
            is_accepted = frame["ok"] and frame["payload"]["status"] == "accepted"
            if not is_accepted:  # the same request is answered again when the run ends
                return transcript.read_outcome(frame)
    gateway.call("sessions.abort", {"key": key, "runId": run_id}, ABORT_SECONDS)
    raise Failed("The run was stopped.")


def work(job: Json) -> None:
    try:
        headers = job.get("headers", {})
        with connect(job["url"], additional_headers=headers, max_size=MAX_REPLY) as socket:
            follow(job, socket)
    except SecurityError as error:
        raise Failed(NO_REDIRECTS, cause="setup") from error
    except (OSError, WebSocketException) as error:
        raise unreachable(job["url"], error) from error


if __name__ == "__main__":
    run(work)
