"""Agents that live in a server of their own. A `paperclip_kit` program speaks to each."""

from contextlib import suppress
from ipaddress import ip_address
from typing import ClassVar
from urllib.parse import urlsplit
from uuid import uuid4

from django.conf import settings
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, gettext_noop

from companies.base.api.bodies import BLANKABLE, NULLABLE, Choice, Flag, Items, Name, Object, Text
from companies.base.api.wire import Json
from companies.vault.bindings import Binding
from runs.adapters.base import Adapter, Cause, Command, Failure, RunRequest
from runs.adapters.commands import as_json
from runs.adapters.config import Address, Config, Headers
from runs.adapters.reports import ReportReader, kit_program

_HANDED_OVER = ("AGENT_ID", "COMPANY_ID", "RUN_ID", "TASK_ID", "API_KEY")


class RemoteConfig(Config):
    headers = Headers(label=gettext_lazy("Headers"), **NULLABLE)
    payload_template = Object(label=gettext_lazy("More fields to send"), **NULLABLE)
    paperclip_api_url = Address(
        label=gettext_lazy("Paperclip's address, seen from there"), **BLANKABLE
    )
    dangerously_allow_insecure_remote_http = Flag(
        label=gettext_lazy("Send tokens to another machine unencrypted"), **NULLABLE
    )


def api_url(config: Json) -> str:
    url = config.get("paperclip_api_url") or settings.PUBLIC_URL or settings.API_URL
    return str(url).rstrip("/").removesuffix("/api")


def address(config: Json, key: str, *, carries_token: bool = True) -> str:
    if not (url := config.get(key, "")):
        raise Failure(Cause.SETUP, _("This runtime needs an address. Set it in its settings."))
    parts = urlsplit(url)
    is_private = parts.scheme in ("https", "wss") or parts.hostname == "localhost"
    with suppress(ValueError):
        is_private = is_private or ip_address(parts.hostname or "").is_loopback
    if carries_token and not (is_private or config.get("dangerously_allow_insecure_remote_http")):
        problem = _(
            "Tokens would travel to %(host)s unencrypted. Use an https or wss address, or set "
            "dangerouslyAllowInsecureRemoteHttp if the network is your own."
        )
        raise Failure(Cause.SETUP, problem % {"host": parts.hostname})
    return str(url)


class GatewayAdapter(Adapter):
    reader = ReportReader
    least_grace_sec = 10
    module: ClassVar[str]
    address_key: ClassVar[str]

    def command(self, request: RunRequest) -> Command:
        url, session = address(request.config, self.address_key), self._session(request)
        job = request.config | {
            "url": url,
            "prompt": request.prompt,
            "instructions": _instructions(request),
            "run_id": request.env["PAPERCLIP_RUN_ID"],
            "session": session,
            "is_resumed": session == request.session_id,
            # The same for every run and for the set-up test, so that one pairing serves them all.
            "device_seed": salted_hmac("device", url, algorithm="sha256").hexdigest(),
        }
        env = {"WEBSOCKETS_MAX_REDIRECTS": "1"}  # it counts attempts, so this follows none
        return Command(kit_program(self.module), stdin=as_json(job), env=env)

    def _session(self, request: RunRequest) -> str:
        match request.config.get("session_key_strategy"):
            case "agent" | "fixed" if not request.is_trial:
                own = f"paperclip-{request.env['PAPERCLIP_AGENT_ID']}"
                return str(request.config.get("session_key", own))
            case "run" | "none":
                return f"paperclip-{uuid4()}"
        return request.session_id or f"paperclip-{uuid4()}"


def _instructions(request: RunRequest) -> str:
    """A gateway has neither our variables nor our files, so both go with its instructions."""
    names = [name for suffix in _HANDED_OVER if (name := f"PAPERCLIP_{suffix}") in request.env]
    values = [f"PAPERCLIP_API_URL={api_url(request.config)}"]
    values += [f"{name}={request.env[name]}" for name in names]
    parts = [request.instructions, request.config.get("instructions", "")]
    parts += [f"## Skill: {slug}\n{texts['SKILL.md']}" for slug, texts in request.skills.items()]
    parts.append(
        "These variables are not set in your shell. Use their values, which hold for this run "
        "only:\n" + "\n".join(values)
    )
    return "\n\n".join(filter(None, parts))


class HermesGatewayConfig(RemoteConfig):
    api_base_url = Address(label=gettext_lazy("Address"), **BLANKABLE)
    api_key = Binding(label=gettext_lazy("Key"), **NULLABLE)
    instructions = Text(label=gettext_lazy("More instructions"), **BLANKABLE)
    session_key_strategy = Choice(
        ["issue", "agent", "run", "none"], label=gettext_lazy("One conversation per"), **NULLABLE
    )


class HermesGatewayAdapter(GatewayAdapter):
    name = "hermes_gateway"
    label = gettext_noop("Hermes gateway")
    config = HermesGatewayConfig
    module, address_key = "hermes_gateway", "api_base_url"


class OpenClawConfig(RemoteConfig):
    url = Address(("ws", "wss"), label=gettext_lazy("Address"), **BLANKABLE)
    auth_token = Binding(label=gettext_lazy("Token"), **NULLABLE)
    password = Binding(label=gettext_lazy("Password"), **NULLABLE)
    agent_id = Name(label=gettext_lazy("Its agent's name there"), **BLANKABLE)
    session_key_strategy = Choice(
        ["issue", "fixed", "run"], label=gettext_lazy("One conversation per"), **NULLABLE
    )
    session_key = Name(label=gettext_lazy("The fixed conversation"), **BLANKABLE)
    client_id = Name(label=gettext_lazy("Client name"), **BLANKABLE)
    client_mode = Name(label=gettext_lazy("Client mode"), **BLANKABLE)
    role = Name(label=gettext_lazy("Role"), **BLANKABLE)
    scopes = Items(Name(), label=gettext_lazy("Scopes"), **NULLABLE)
    disable_device_auth = Flag(label=gettext_lazy("Do not identify this device"), **NULLABLE)
    device_private_key_pem = Binding(label=gettext_lazy("This device's private key"), **NULLABLE)


class OpenClawAdapter(GatewayAdapter):
    name = "openclaw_gateway"
    label = gettext_noop("OpenClaw gateway")
    config = OpenClawConfig
    module, address_key = "openclaw", "url"
