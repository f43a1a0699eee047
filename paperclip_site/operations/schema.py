"""Brings the database up to this code, and refuses one that this code must not touch."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from cryptography.fernet import InvalidToken
from django.conf import settings
from django.core.management import CommandError, call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from companies.vault.models import KeyProof
from paperclip_site.locks import held
from paperclip_site.operations import automatic_backups, restore

log = logging.getLogger(__name__)

MIGRATION_LOCK = 0x7063_6C70


def unknown_migrations(executor: MigrationExecutor) -> list[str]:
    known = executor.loader.disk_migrations
    replaced = {key for migration in known.values() for key in migration.replaces}
    unknown = executor.loader.applied_migrations.keys() - known.keys() - replaced
    return sorted(".".join(key) for key in unknown)


def is_behind(executor: MigrationExecutor) -> bool:
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def migrate_if_needed() -> None:
    with held("migrate"), _alone_in_database():
        if restore.is_unfinished():
            raise CommandError("A restore was cut short here: run `paperclip restore` again.")
        executor = MigrationExecutor(connection)
        if unknown := unknown_migrations(executor):
            raise CommandError(
                f"The database is from a newer Paperclip (it has {unknown[0]}): upgrade "
                f"Paperclip, or restore a backup from {settings.BACKUP_DIR} into an empty home."
            )
        if is_behind(executor):
            if executor.loader.applied_migrations:
                saved = automatic_backups.before_upgrade()
                log.warning("Upgrading the database. Its backup is %s", saved)
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
        check_keys()


def check_keys() -> None:
    """A machine with the wrong keys would store what no other could read."""
    try:
        proof = KeyProof.objects.first() or KeyProof.objects.create(signing=settings.SECRET_KEY[:8])
        is_right = proof.signing == settings.SECRET_KEY[:8]
    except InvalidToken:
        is_right = False
    if not is_right:
        raise CommandError(
            f"The keys in {settings.HOME / 'keys'} are not this database's: replace that folder "
            "with the one from the machine that set the database up."
        )


@contextmanager
def _alone_in_database() -> Iterator[None]:
    if connection.vendor != "postgresql":
        yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
    try:
        yield
    finally:
        connection.close()
