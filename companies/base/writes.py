"""The transaction that every change runs in.

Changes to one company happen one after another, on both databases. So a service may read, decide
and write without further locks, and a company's live events commit in the order of their ids.
"""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TypeVar
from uuid import UUID

from django.db import connection, models, transaction

from companies.base.models import CompanyRecord
from companies.base.prepared import prepared
from companies.base.statements import insert
from companies.org.actor import Actor, Can
from companies.org.models import Company

R = TypeVar("R", bound=CompanyRecord)


@dataclass
class _Write:
    locked: set[UUID] = field(default_factory=set)
    rows: dict[type[models.Model], list[models.Model]] = field(default_factory=dict)
    last_steps: dict[Hashable, Callable[[], object]] = field(default_factory=dict)

    def finish(self) -> None:
        while self.last_steps:
            self.last_steps.pop(next(iter(self.last_steps)))()
        for rows in self.rows.values():
            insert(*rows)


_current: ContextVar[_Write | None] = ContextVar("write", default=None)


@contextmanager
def writing(company_id: UUID | None) -> Iterator[None]:
    """Open a transaction, or join the open one, holding this company's lock.

    Joining makes no savepoint: an error in an inner block must end the outer one too.
    """
    if write := _current.get():
        _lock(write, company_id)
        yield
        return
    write = _Write()
    with transaction.atomic():
        token = _current.set(write)
        try:
            _lock(write, company_id)
            yield
            write.finish()
        finally:
            _current.reset(token)


def _lock(write: _Write, company_id: UUID | None) -> None:
    # SQLite has one writer at a time, so its transaction is already the lock.
    if company_id and company_id not in write.locked and connection.features.has_select_for_update:
        list(
            prepared(Company).filter(pk=company_id).select_for_update(no_key=True).values_list("pk")
        )
        write.locked.add(company_id)


@contextmanager
def editing(actor: Actor, can: Can, row: R) -> Iterator[R]:
    """Check the permission, lock the company and yield the row as it is now."""
    actor.require(can, row.company_id)
    with writing(row.company_id):
        yield prepared(type(row)).need(pk=row.pk)


def _open_write() -> _Write:
    write = _current.get()
    if write is None:
        raise RuntimeError("This must be called inside writing().")
    return write


def append(row: models.Model) -> None:
    """Insert a row that nothing in this transaction reads, with the others of its kind."""
    _open_write().rows.setdefault(type(row), []).append(row)


def before_commit(key: Hashable, step: Callable[[], object]) -> None:
    """Run a step at the end of this transaction, once per key."""
    _open_write().last_steps.setdefault(key, step)
