"""Routes as plain functions, served as DRF views.

    @api.patch("goals/<goal>", body=GoalBody, needs=Can.PLAN)
    def update_goal(actor: Actor, goal: Goal, body: Json) -> Json: ...

A request passes, in this order: the token; the rows its path names, found by their `@locator`
among what the actor may see; the permission, in those rows' company; the query string and body.
The function takes whichever of `actor`, `body`, `query`, `request` and those rows it names.
"""

import inspect
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property, partial, partialmethod
from typing import Any, NoReturn, TypeVar
from uuid import UUID

from django.http import HttpRequest, JsonResponse, QueryDict
from django.http.response import HttpResponseBase
from django.urls import URLPattern, URLResolver, include, path, re_path, resolve
from django.views.decorators.csrf import csrf_exempt
from rest_framework.exceptions import MethodNotAllowed
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.parsers import BaseParser
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from companies.activity import audit
from companies.base.api.bodies import Body, Query
from companies.base.api.failures import describe
from companies.base.api.wire import Json, JsonParser, check_storable
from companies.base.errors import DomainError, Missing, Unauthenticated
from companies.org.actor import Actor, Can
from companies.org.models import Company
from companies.vault.concealment import conceal

F = TypeVar("F", bound=Callable[..., Any])
Locator = Callable[[Actor, str, Json], Any]

LOCATORS: dict[str, Locator] = {}
_ID = re.compile(r"[0-9a-f-]{36}|[A-Z][A-Z0-9]*-[0-9]+")


def locator(name: str) -> Callable[[F], F]:
    """Register what finds `<name>` in a path, given the actor, the text and the query string."""

    def register(find: F) -> F:
        LOCATORS[name] = find
        return find

    return register


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    handler: Callable[..., Any]
    body: type[Body] = Body
    query: type[Query] = Query
    needs: Can = Can.VIEW
    status: int = 200
    public: bool = False
    parser: type[BaseParser] = JsonParser
    # The body's fields that carry secrets. All others have known secret values removed.
    raw: Sequence[str] = ()
    # For a PATCH whose required fields stay required.
    whole: bool = False
    # A further permission check, given the actor and then the path's rows. It raises to refuse.
    guard: Callable[..., None] | None = None

    @cached_property
    def parameters(self) -> list[str]:
        return list(inspect.signature(self.handler).parameters)

    @cached_property
    def placeholders(self) -> list[str]:
        return re.findall(r"<(\w+)>", self.path)

    @cached_property
    def takes_json(self) -> bool:
        return self.method not in ("GET", "DELETE") and issubclass(self.parser, JsonParser)

    @cached_property
    def is_partial(self) -> bool:
        return self.method == "PATCH" and not self.whole

    @cached_property
    def gives_json(self) -> bool:
        returned = self.handler.__annotations__.get("return")
        is_response = inspect.isclass(returned) and issubclass(returned, HttpResponseBase)
        return returned is Response or not is_response

    def call(
        self,
        actor: Actor,
        names: dict[str, str],
        query: Json,
        read_body: Callable[[], Any],
        request: Request | None = None,
    ) -> Any:
        try:
            check_storable(names, [])
            rows, company_id = self._locate(actor, names, query)
            if not self.public:
                actor.require(self.needs, company_id)
            if self.guard:
                self.guard(actor, *(rows[name] for name in self.placeholders if name in LOCATORS))
            given = rows | {"actor": actor, "request": request, "query": self.query.parse(query)}
            if self.takes_json:
                body = self.body.parse(read_body(), partial=self.is_partial)
                raw = {name: body.pop(name) for name in self.raw if name in body}
                given["body"] = conceal(company_id, body) | raw
            return self.handler(**{name: given[name] for name in self.parameters})
        except DomainError as error:
            if actor.is_agent and (error.status == 403 or self.method != "GET"):
                audit.record_refusal(actor, f"{self.method} /api/{self.path}", names, error)
            raise

    def _locate(self, actor: Actor, names: dict[str, str], query: Json) -> tuple[Json, UUID | None]:
        rows: Json = dict(names)
        company_id = None
        for name in self.placeholders:
            if name in LOCATORS:
                row = rows[name] = LOCATORS[name](actor, names[name], query)
                if company_id is None:
                    company_id = row.pk if isinstance(row, Company) else row.company_id
        return rows, company_id


def query_of(pairs: QueryDict) -> Json:
    """A repeated key keeps all its values, so that `Query` can refuse it."""
    return {key: values[0] if len(values) == 1 else values for key, values in pairs.lists()}


def _read_json(route: Route, request: Request) -> Any:
    """Not `request.data`, which takes a chunked body for an empty one."""
    stream: Any = request._request
    return route.parser().parse(stream, stream.content_type)


class _AlwaysJson(DefaultContentNegotiation):
    def select_renderer(
        self, request: Request, renderers: Any, format_suffix: str | None = None
    ) -> tuple[BaseRenderer, str]:
        return renderers[0], renderers[0].media_type


class Endpoint(APIView):
    """All the routes of one path."""

    routes: dict[str, Route]
    content_negotiation_class = _AlwaysJson

    @cached_property
    def route(self) -> Route | None:
        return self.routes.get(self.request.method or "")

    def get_parsers(self) -> list[BaseParser]:
        return [self.route.parser()] if self.route else []

    def perform_authentication(self, request: Request) -> None:
        if not (self.route and self.route.public) and request.user is None:
            raise Unauthenticated("Send a token as `Authorization: Bearer TOKEN`.")

    def http_method_not_allowed(self, request: Any, *args: Any, **names: Any) -> NoReturn:
        raise wrong_method(self.routes)

    def serve(self, request: Request, **names: str) -> HttpResponseBase:
        route = self.routes[request.method or ""]
        actor: Any = Actor.nobody() if route.public else request.user
        read_body = partial(_read_json, route, request)
        result = route.call(actor, names, query_of(request.GET), read_body, request)
        return result if isinstance(result, HttpResponseBase) else Response(result, route.status)


def wrong_method(routes: dict[str, Route]) -> MethodNotAllowed:
    return MethodNotAllowed("", f"This path takes only {', '.join(routes)}.")


class Router:
    def __init__(self) -> None:
        self.routes: dict[str, dict[str, Route]] = defaultdict(dict)

    def add(self, method: str, *paths: str, **options: Any) -> Callable[[F], F]:
        def register(handler: F) -> F:
            for each in paths:
                self.routes[each][method] = Route(method, each, handler, **options)
            return handler

        return register

    get = partialmethod(add, "GET")
    post = partialmethod(add, "POST")
    put = partialmethod(add, "PUT")
    patch = partialmethod(add, "PATCH")
    delete = partialmethod(add, "DELETE")

    def no_such_route(self, asked: str) -> Missing:
        nearest = get_close_matches(_ID.sub("<>", asked[:200]), self.routes, n=3, cutoff=0.5)
        known = "; ".join(f"{', '.join(self.routes[each])} /{each}" for each in nearest)
        hint = f" Nearest: {known}." if known else ""
        return Missing(f"There is no such route. Paths have no trailing slash.{hint}")

    def find(self, method: str, asked: str) -> tuple[Route, dict[str, str]]:
        """The route that serves this path under /api/, and the text of its placeholders."""
        match = resolve(f"/api/{asked}")
        routes = getattr(getattr(match.func, "cls", None), "routes", None)
        if routes is None:
            raise self.no_such_route(asked)
        if method not in routes:
            raise wrong_method(routes)
        return routes[method], match.kwargs

    def _not_found(self, request: HttpRequest) -> JsonResponse:
        status, body = describe(self.no_such_route(request.path_info.removeprefix("/api/")))
        return JsonResponse(body, status=status)

    def urls(self) -> Sequence[URLPattern | URLResolver]:
        """Grouped by first segment, so that a request is tried against few patterns."""
        groups: dict[str, list[URLPattern]] = defaultdict(list)
        for each in sorted(self.routes, key=lambda text: text.replace("<", "~")):
            routes = self.routes[each]
            methods = {method.lower(): Endpoint.serve for method in routes}
            view: Any = type(
                "Endpoint", (Endpoint,), {"routes": routes, "http_method_names": methods, **methods}
            )
            head, slash, rest = each.partition("/")
            groups[head + slash].append(path(rest, view.as_view()))
        known = [path(head, include(patterns)) for head, patterns in groups.items()]
        return [*known, re_path("", csrf_exempt(self._not_found))]


api = Router()
