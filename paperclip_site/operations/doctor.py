"""Checks an installation. Each finding that is not good names its cure."""

import smtplib
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

from cryptography.fernet import InvalidToken
from django.conf import settings
from django.core import mail
from django.core.management import CommandError
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor

from agents.staff.models import Agent
from paperclip_site.operations import automatic_backups, schema
from paperclip_site.operations.health import engine_problem
from paperclip_site.operations.housekeeping import low_disk_problem
from runs.adapters import registry
from runs.engine import confinement


@dataclass(frozen=True)
class Finding:
    level: Literal["ok", "warn", "FAIL"]
    text: str


Check = Callable[[], Iterator[Finding]]


def _database() -> Iterator[Finding]:
    connection.ensure_connection()
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            (verdict,) = cursor.execute("PRAGMA quick_check(1)").fetchone()
        if verdict != "ok":
            yield Finding("FAIL", f"SQLite is damaged ({verdict}). Restore a backup.")
            return
    yield Finding("ok", f"{connection.display_name} answers.")


def _migrations() -> Iterator[Finding]:
    executor = MigrationExecutor(connection)
    if schema.unknown_migrations(executor):
        yield Finding("FAIL", "The database is from a newer Paperclip. Upgrade Paperclip.")
    elif schema.is_behind(executor):
        yield Finding("warn", "Some are not applied. `paperclip start` applies them.")
    else:
        schema.check_keys()
        yield Finding("ok", "All are applied, and the keys fit the database.")


def _is_migrated() -> bool:
    return not schema.is_behind(MigrationExecutor(connection))


def _engine() -> Iterator[Finding]:
    if problem := engine_problem() if _is_migrated() else "It has not been started.":
        yield Finding("warn", f"{problem} Run `paperclip start`.")
    else:
        yield Finding("ok", "It is running.")


def _disk() -> Iterator[Finding]:
    problem = low_disk_problem()
    yield (
        Finding("FAIL", problem) if problem else Finding("ok", f"There is room in {settings.HOME}.")
    )


def _backups() -> Iterator[Finding]:
    newest = automatic_backups.daily_backups()[-1:]
    if newest and time.time() - newest[0].stat().st_mtime < 2 * automatic_backups.DAY:
        yield Finding("ok", f"The newest is {newest[0]}.")
    else:
        yield Finding("warn", "None is recent. Keep Paperclip running, or use `paperclip backup`.")


def _confinement() -> Iterator[Finding]:
    if settings.CONFINEMENT == "off":
        yield Finding("warn", "Off: agents can read the database. Unset PAPERCLIP_CONFINEMENT.")
    elif not confinement.is_available():
        yield Finding(
            "FAIL",
            "This machine has none, so no agent starts. Use Linux 6.2 or newer with Landlock "
            "enabled, or accept the risk with PAPERCLIP_CONFINEMENT=off.",
        )
    else:
        yield Finding("ok", "Agents run confined.")
        yield from (Finding("warn", gap) for gap in confinement.gaps())
    if connection.vendor == "postgresql" and _needs_no_password():
        yield Finding(
            "warn",
            "PostgreSQL lets this machine in without a password, so an agent could open the "
            "database. Require scram-sha-256 in pg_hba.conf.",
        )


def _needs_no_password() -> bool:
    connection.ensure_connection()
    database: Any = connection.connection
    return not database.pgconn.used_password and "sslcert" not in database.info.get_parameters()


def _runtimes() -> Iterator[Finding]:
    employed = Agent.objects.exclude(status=Agent.Status.TERMINATED).select_related("profile")
    agents = employed if _is_migrated() else []
    wanted = {agent.adapter_type for agent in agents if not agent.effective_config.get("command")}
    listings = registry.catalogue()
    yield Finding("ok", "Present: " + ", ".join(each.label for each in listings if each.is_present))
    for each in listings:
        if each.error:
            yield Finding(
                "FAIL", f"{each.name} did not load ({each.error}). Reinstall {each.origin}."
            )
        elif each.name in wanted and not each.is_present:
            yield Finding("FAIL", f"Agents need {each.label}, which is absent. {each.install_hint}")


def _mail() -> Iterator[Finding]:
    if not settings.EMAIL_IS_SET:
        yield Finding("warn", "No mail is sent, for notices or passwords. Set EMAIL_URL.")
        return
    try:
        with mail.get_connection():
            yield Finding("ok", "The mail server answers.")
    except (OSError, smtplib.SMTPException) as error:
        yield Finding("FAIL", f"The mail server does not answer ({error}). Check EMAIL_URL.")


CHECKS: dict[str, Check] = {
    "database": _database,
    "migrations": _migrations,
    "engine": _engine,
    "disk": _disk,
    "backups": _backups,
    "confinement": _confinement,
    "runtimes": _runtimes,
    "mail": _mail,
}


def examine() -> Iterator[tuple[str, Finding]]:
    for name, check in CHECKS.items():
        try:
            for finding in check():
                yield name, finding
        except CommandError as error:
            yield name, Finding("FAIL", str(error))
        except DatabaseError as error:
            cause = str(error).splitlines()[0]
            yield (
                name,
                Finding("FAIL", f"The database fails ({cause}). Check DATABASE_URL and the disk."),
            )
        except InvalidToken:
            yield (
                name,
                Finding("FAIL", "Settings cannot be decrypted. Put the right keys in place."),
            )
