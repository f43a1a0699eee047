"""The task that a Python agent was woken for."""

from functools import cached_property
from typing import Any

from paperclip_kit.host import Json


class Task:
    """`task["title"]` and the like read it as the API shows it."""

    def __init__(self, api: Any, task_id: str) -> None:
        self.id, self._api, self._path = task_id, api, f"/issues/{task_id}"
        self.is_left_open = False

    @cached_property
    def _fields(self) -> Json:
        return self._api.get(self._path)

    def __getitem__(self, field: str) -> Any:
        return self._fields[field]

    def comment(self, body: str) -> Json:
        return self._api.post(f"{self._path}/comments", body=body)

    def update(self, **fields: Any) -> Json:
        self._fields = self._api.patch(self._path, **fields)
        return self._fields

    def finish(self, comment: str) -> Json:
        return self.update(status="done", comment=comment)

    def leave_open(self) -> None:
        """Otherwise a task that is still in progress is finished when the function returns."""
        self.is_left_open = True

    def add_subtask(self, title: str, **fields: Any) -> Json:
        return self._api.post(f"{self._path}/children", title=title, **fields)

    def write_document(self, key: str, body: str) -> Json:
        """Create the document, or add a revision to it."""
        known = {each["key"]: each for each in self._api.get(f"{self._path}/documents")}
        base = {"baseRevisionId": known[key]["latestRevisionId"]} if key in known else {}
        return self._api.put(f"{self._path}/documents/{key}", format="markdown", body=body, **base)
