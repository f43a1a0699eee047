from typing import Any

import orjson
from django.db import models

from companies.base.api.wire import dumps
from companies.vault.keys import cipher


class SealedJSONField(models.Field):
    """JSON that the database holds only encrypted. It cannot be searched."""

    def __init__(self, *args: Any, **options: Any) -> None:
        options.setdefault("editable", False)
        super().__init__(*args, **options)

    def get_internal_type(self) -> str:
        return "TextField"

    def from_db_value(self, value: str | None, *_: object) -> Any:
        if value is None:
            return None
        return {} if value == "" else orjson.loads(cipher().decrypt(value))

    def get_prep_value(self, value: Any) -> str | None:
        if value is None:
            return None
        return "" if value == {} else cipher().encrypt(dumps(value)).decode()
