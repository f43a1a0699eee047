"""The settings that runtimes have in common."""

import re
from typing import Any
from urllib.parse import urlsplit

from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from rest_framework import serializers
from rest_framework.exceptions import ValidationError

from companies.base.api.bodies import (
    BLANKABLE,
    NULLABLE,
    OPTIONAL,
    Body,
    Items,
    Name,
    Object,
    Text,
    Whole,
)
from companies.base.api.wire import Json
from companies.vault.bindings import Binding, Environment


class Address(Name):
    def __init__(self, schemes: tuple[str, ...] = ("http", "https"), **options: Any) -> None:
        super().__init__(4000, **options)
        self.schemes = schemes

    def to_internal_value(self, data: Any) -> str:
        text = super().to_internal_value(data)
        try:
            parts = urlsplit(text)
            is_sound = parts.scheme in self.schemes and parts.hostname and parts.port != 0
        except ValueError:
            is_sound = False
        if not is_sound or re.search(r"\s", text):
            starts = " or ".join(f"{scheme}://" for scheme in self.schemes)
            raise ValidationError(f"Expected an address that starts with {starts}.")
        return text


class Headers(serializers.DictField):
    child = Binding()

    def to_internal_value(self, data: Any) -> Json:
        headers = super().to_internal_value(data)
        for name, value in headers.items():
            if not re.fullmatch(r"[\w-]+", name, re.ASCII):
                raise ValidationError({name: gettext("Name it with letters, digits and hyphens.")})
            if isinstance(value, str) and not (value.isascii() and value.isprintable()):
                raise ValidationError({name: gettext("A header holds one line of ASCII text.")})
        return headers


class McpServer(Body):
    ignored = frozenset({"type"})

    command = Name(max_length=4000, **OPTIONAL)
    args = Items(Text(allow_blank=True), **OPTIONAL)
    env = Environment(**OPTIONAL)
    url = Address(**OPTIONAL)
    headers = Headers(**OPTIONAL)

    def validate(self, attrs: Json) -> Json:
        if ("command" in attrs) == ("url" in attrs):
            raise ValidationError("Give either a command or a url.")
        return attrs


class McpServers(serializers.DictField):
    child = McpServer()

    def to_internal_value(self, data: Any) -> Json:
        servers = super().to_internal_value(data)
        for name in servers:
            if name == "paperclip" or not re.fullmatch(r"[\w-]{1,40}", name, re.ASCII):
                problem = gettext("Name it with letters, digits and hyphens, and not paperclip.")
                raise ValidationError({name: problem})
        return servers


class Config(Body):
    """The settings that every runtime takes."""

    keeps_unknown = True

    cwd = Name(max_length=4000, label=_("Folder"), **BLANKABLE)
    env = Environment(label=_("Environment variables"), **NULLABLE)
    prompt_template = Text(label=_("Opening of the prompt"), **BLANKABLE)
    timeout_sec = Whole(min_value=-(2**31), label=_("Time limit (seconds)"), **NULLABLE)
    grace_sec = Whole(max_value=3600, label=_("Time to exit (seconds)"), **NULLABLE)
    memory_limit_mb = Whole(label=_("Memory limit (MB)"), **NULLABLE)
    writable_paths = Items(
        Name(max_length=4000), label=_("Other folders it may write to"), **NULLABLE
    )


class ProgramConfig(Config):
    command = Name(max_length=4000, label=_("Command"), **BLANKABLE)
    extra_args = Items(Text(allow_blank=True), label=_("Extra arguments"), **NULLABLE)


class ModelConfig(ProgramConfig):
    model = Name(label=_("Model"), **BLANKABLE)
    fallback_model = Name(label=_("Model to use when rate-limited"), **BLANKABLE)
    instructions_file_path = Name(
        max_length=4000, label=_("File with more instructions"), **BLANKABLE
    )
    max_session_tokens = Whole(label=_("Start afresh past (tokens)"), **NULLABLE)
    mcp_servers = McpServers(label=_("MCP servers"), **NULLABLE)
    native_settings = Object(label=_("More settings, in the runtime's own form"), **NULLABLE)
