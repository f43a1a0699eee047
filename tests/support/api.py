"""One API client for both kinds of test: in this process, and against a real server."""

import json
import time

import httpx
from django.test import Client


def until(probe, seconds=40):
    """The probe's first true answer."""
    deadline = time.monotonic() + seconds
    while not (answer := probe()):
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(0.05)
    return answer


def in_process():
    def handle(request):
        headers = dict(request.headers)
        reply = Client().generic(
            request.method,
            request.url.raw_path.decode(),
            request.read(),
            content_type=headers.pop("content-type", "application/json"),
            headers=headers,
        )
        return httpx.Response(reply.status_code, headers=reply.items(), content=reply.getvalue())

    return httpx.Client(base_url="http://localhost", transport=httpx.MockTransport(handle))


class Api:
    """The verbs return the reply's JSON, and fail unless it succeeded or has status `expect`."""

    def __init__(self, http, token=None, run_id=None):
        self.http, self.token, self.run_id = http, token, run_id

    def using(self, token, run_id=None):
        return Api(self.http, token, run_id)

    def send(self, method, path, headers=None, **options):
        own = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        own |= {"X-Paperclip-Run-Id": str(self.run_id)} if self.run_id else {}
        return self.http.request(method, f"/api{path}", headers=own | (headers or {}), **options)

    def call(self, method, path, expect=None, **options):
        if "json" in options:
            options["json"] = json.loads(json.dumps(options["json"], default=str))
        reply = self.send(method, path, **options)
        is_expected = reply.status_code == expect if expect else reply.is_success
        assert is_expected, f"{method} {path} gave {reply.status_code}: {reply.text[:600]}"
        return reply.json() if reply.content else None

    def get(self, path, expect=None, /, **query):
        return self.call("GET", path, expect, params=query or None)

    def post(self, path, expect=None, /, **body):
        return self.call("POST", path, expect, json=body)

    def put(self, path, expect=None, /, **body):
        return self.call("PUT", path, expect, json=body)

    def patch(self, path, expect=None, /, **body):
        return self.call("PATCH", path, expect, json=body)

    def delete(self, path, expect=None):
        return self.call("DELETE", path, expect)
