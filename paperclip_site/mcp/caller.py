"""The API as a tool reaches it: the same routes, with no HTTP in between."""

from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, unquote

from django.http import QueryDict
from rest_framework.response import Response

from companies.base.api.routes import api, query_of
from companies.base.api.wire import Json, plain
from companies.base.errors import AgainstRule, Invalid
from companies.base.models import as_uuid
from companies.org.actor import Actor


def segment(text: str) -> str:
    """Text as one part of a path."""
    if "/" in text:
        raise Invalid(f"{text[:80]!r} may not contain a slash.")
    return quote(text, safe="")


@dataclass(frozen=True)
class Caller:
    actor: Actor

    def send(self, method: str, target: str, body: Json | None = None, **query: Any) -> Any:
        """Call the route at this address under /api, and return its reply as plain JSON."""
        path, _, query_string = target.removeprefix("/api/").removeprefix("/").partition("?")
        route, names = api.find(method, unquote(path))
        if "request" in route.parameters or not route.gives_json:
            raise AgainstRule("This route carries a file or a stream. Call it with curl.")
        query = query_of(QueryDict(query_string)) | {k: str(v) for k, v in query.items()}
        reply = route.call(self.actor, names, query, lambda: body or {})
        return plain(reply.data if isinstance(reply, Response) else reply)

    @property
    def company(self) -> str:
        if len(self.actor.roles) != 1:
            raise AgainstRule("This token is not for one company. Use `api`, and name the company.")
        return f"companies/{next(iter(self.actor.roles))}"

    def task(self, named: str | None) -> str:
        """The path of the task that was named, or else of this run's."""
        if not (task := named or self.actor.run_issue_id):
            raise AgainstRule("You have no current task. Name one with `task`, such as ACM-12.")
        return f"issues/{segment(str(task))}"

    def task_id(self, named: str | None) -> str:
        path = self.task(named)
        return str(as_uuid(path.removeprefix("issues/")) or self.send("GET", path)["id"])

    def agent_id(self, named: str) -> str:
        if as_uuid(named):
            return named
        company_id = self.company.removeprefix("companies/")
        return self.send("GET", f"agents/{segment(named)}", companyId=company_id)["id"]
