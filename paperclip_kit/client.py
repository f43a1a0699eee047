"""Paperclip's API, as the current run."""

import json
import os
import time
import urllib.error
import urllib.request
from typing import Any

# How long a run waits for a server that is being restarted.
PATIENCE_SECONDS = 60


class ApiError(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Client:
    def __init__(self, url: str | None = None, token: str | None = None) -> None:
        self._url = url or os.environ["PAPERCLIP_API_URL"]
        self._token = token or os.environ["PAPERCLIP_API_KEY"]

    def call(self, method: str, path: str, body: Any = None) -> Any:
        """A request is sent again only when it cannot have arrived."""
        request = urllib.request.Request(
            f"{self._url}/api{path}",
            None if body is None else json.dumps(body).encode(),
            {"Authorization": f"Bearer {self._token}", "Content-Type": "application/json"},
            method=method,
        )
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            try:
                with urllib.request.urlopen(request, timeout=PATIENCE_SECONDS) as reply:
                    return json.loads(reply.read() or "null")
            except urllib.error.HTTPError as error:
                raise ApiError(error.code, json.load(error)["error"]) from None
            except urllib.error.URLError as error:
                is_down = isinstance(error.reason, ConnectionRefusedError)
                if not is_down or time.monotonic() > deadline:
                    raise
                time.sleep(0.25)

    def get(self, path: str) -> Any:
        return self.call("GET", path)

    def post(self, path: str, /, **body: Any) -> Any:
        return self.call("POST", path, body)

    def patch(self, path: str, /, **body: Any) -> Any:
        return self.call("PATCH", path, body)

    def put(self, path: str, /, **body: Any) -> Any:
        return self.call("PUT", path, body)
