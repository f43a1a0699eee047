"""The OpenAPI document, made from the routes themselves when it is first asked for."""

import inspect
import re
from functools import cache
from importlib.metadata import version
from itertools import product
from typing import get_origin

from companies.base.api.routes import Route, api
from companies.base.api.schemas import accepted, shown
from companies.base.api.shapes import Shape
from companies.base.api.wire import Json, camel
from companies.org.actor import Can

_ABOUT = """Send a board token, an agent's key or a run's token as `Authorization: Bearer TOKEN`.
A reply's schema lists its stored fields; it may carry computed ones too."""
_ERROR = {
    "type": "object",
    "required": ["error"],
    "properties": {
        "error": {"type": "string", "description": "What went wrong, and what to do next."},
        "code": {"type": "string"},
        "details": {"description": "With status 400, a list of `{path, message, code}`."},
    },
}


@cache
def document() -> Json:
    schemas: Json = {"Error": _ERROR}
    paths = {
        "/api/" + re.sub(r"<(\w+)>", r"{\1}", path): {
            method.lower(): _operation(route, schemas) for method, route in routes.items()
        }
        for path, routes in sorted(api.routes.items())
    }
    _number_repeated_ids([each for item in paths.values() for each in item.values()])
    return {
        "openapi": "3.1.0",
        "info": {"title": "Paperclip", "version": version("paperclip"), "description": _ABOUT},
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "schemas": dict(sorted(schemas.items())),
        },
    }


def _number_repeated_ids(operations: list[Json]) -> None:
    seen: dict[str, int] = {}
    for operation in operations:
        name = operation["operationId"]
        seen[name] = seen.get(name, 0) + 1
        operation["operationId"] += str(seen[name]) if seen[name] > 1 else ""


def _json(schema: Json) -> Json:
    return {"content": {"application/json": {"schema": schema}}}


def _operation(route: Route, schemas: Json) -> Json:
    name = route.handler.__name__
    needs = "" if route.needs is Can.VIEW else f"Permission: `{route.needs.name.lower()}`."
    operation: Json = {
        "operationId": camel(name),
        "summary": name.replace("_", " ").capitalize(),
        "description": f"{inspect.getdoc(route.handler) or ''}\n\n{needs}".strip(),
        "tags": [_topic(route)],
        "parameters": _parameters(route),
        "responses": {
            str(route.status): {"description": "Done.", **_reply(route, schemas)},
            "default": {"description": "Refused.", **_json(_reference("Error"))},
        },
    }
    if route.public:
        operation["security"] = []
    if route.takes_json:
        body = accepted(route.body(), partial=route.is_partial)
        operation["requestBody"] = {"required": "required" in body, **_json(body)}
    elif route.parser.media_type == "multipart/form-data":
        file = {"type": "string", "format": "binary"}
        form = {"type": "object", "required": ["file"], "properties": {"file": file}}
        operation["requestBody"] = {"content": {route.parser.media_type: {"schema": form}}}
    return operation


def _topic(route: Route) -> str:
    """The module that serves it, or its app when that has only one."""
    module = route.handler.__module__.removesuffix(".api").rpartition(".")[2]
    return module.replace("_", " ").capitalize()


def _parameters(route: Route) -> list[Json]:
    in_path = [
        {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}
        for name in route.placeholders
    ]
    in_query = [
        {"name": name, "in": "query", "required": field.required, "schema": accepted(field)}
        for name, field in route.query().fields.items()
    ]
    return in_path + in_query


def _reference(name: str) -> Json:
    return {"$ref": f"#/components/schemas/{name}"}


def _reply(route: Route, schemas: Json) -> Json:
    returned = route.handler.__annotations__.get("return")
    is_list = get_origin(returned) is list
    if not route.gives_json:
        return {}
    row: Json = {"type": "object"} if is_list or returned == Json else {}
    if row and (named := _shape_of(route)):
        name, shape = named
        schemas[name] = shown(shape)
        row = _reference(name)
    return _json({"type": "array", "items": row} if is_list else row)


def _shape_of(route: Route) -> tuple[str, Shape] | None:
    """By convention `list_goals`, `get_goal` and the like answer with their module's `GOAL`.

    A list answers with `GOAL_SUMMARY`, if the module has that.
    """
    verb, *words = route.handler.__name__.upper().split("_")
    if verb not in ("LIST", "GET", "CREATE", "ADD", "UPDATE", "SAVE"):
        return None
    if verb == "GET" and not route.path.endswith(">"):  # a figure about a row, and not the row
        return None
    endings = {"_SUMMARY": "Summary", "": ""} if verb == "LIST" else {"": ""}
    for start, ending in product(range(len(words)), endings):
        noun = re.sub("S$", "", re.sub("IES$", "Y", "_".join(words[start:])))
        if isinstance(shape := route.handler.__globals__.get(noun + ending), Shape):
            return shape.model.__name__ + endings[ending], shape
    return None
