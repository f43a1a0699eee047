"""Reads settings from the environment. docs/configuration.md lists every one."""

import environ
from django.core.exceptions import ImproperlyConfigured

from paperclip_site import home

home.env_files()
env = environ.Env()


def text(name: str, default: str = "") -> str:
    return env.str(name, "").strip() or default


def items(name: str) -> list[str]:
    return [item.strip() for item in env.list(name, default=[]) if item.strip()]


def number(name: str, default: int, least: int = 1) -> int:
    given = text(name, str(default))
    if not given.isdecimal() or int(given) < least:
        raise ImproperlyConfigured(
            f"{name} is {given!r}: set it to a whole number from {least} up."
        )
    return int(given)


def choice(name: str, *allowed: str) -> str:
    """The first is the default."""
    given = text(name, allowed[0]).lower()
    if given not in allowed:
        raise ImproperlyConfigured(f"{name} is {given!r}: set it to {' or '.join(allowed)}.")
    return given
