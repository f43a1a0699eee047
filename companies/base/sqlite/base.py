"""Django's SQLite backend, with writers that queue.

SQLite makes a waiting writer sleep and retry, for up to 100 ms at a time and in no order. A file
lock taken first wakes the next writer the moment the previous one ends.
"""

import fcntl
import os
from functools import lru_cache
from typing import Any
from uuid import UUID

from django.db.backends.sqlite3 import base, operations

# A list names the same company, agents and projects over and over, and a UUID is slow to make.
_parse_uuid = lru_cache(maxsize=1024)(UUID)


class DatabaseOperations(operations.DatabaseOperations):
    def convert_uuidfield_value(self, value: Any, expression: Any, connection: Any) -> Any:
        return value and _parse_uuid(value)


class DatabaseWrapper(base.DatabaseWrapper):
    ops_class = DatabaseOperations
    _turn: int | None = None

    def _start_transaction_under_autocommit(self) -> None:
        self._turn = os.open(f"{self.settings_dict['NAME']}-turn", os.O_CREAT | os.O_RDWR, 0o600)
        try:
            fcntl.flock(self._turn, fcntl.LOCK_EX)
            super()._start_transaction_under_autocommit()  # type: ignore[misc]
        except BaseException:
            self._end_turn()
            raise

    def _end_turn(self) -> None:
        if self._turn is not None:
            os.close(self._turn)
            self._turn = None

    def _commit(self) -> None:
        super()._commit()  # type: ignore[misc]
        self._end_turn()

    def _rollback(self) -> None:
        try:
            super()._rollback()  # type: ignore[misc]
        finally:
            self._end_turn()

    def _close(self) -> None:
        try:
            super()._close()  # type: ignore[misc]
        finally:
            self._end_turn()
