"""`define_agent`: a typed function becomes an agent."""

import inspect
import json
from collections.abc import Callable
from functools import update_wrapper
from typing import Any, get_type_hints, overload

from pydantic import BaseModel, ValidationError

from paperclip_kit.functions.run import Run
from paperclip_kit.host import Json, RunFailure
from paperclip_kit.tools.base import problems_of

Guard = Callable[..., Any]


class Refused(RunFailure):
    """The agent will not take this input. Whoever triggered it is given the message."""

    def __init__(self, message: str) -> None:
        super().__init__("refused", message)


class AgentFunction:
    """Calling it checks the input, asks the guard, runs the function and checks the output."""

    def __init__(self, function: Callable[..., Any], guard: Guard | None) -> None:
        update_wrapper(self, function)
        self.function, self.guard, self.name = function, guard, function.__name__
        self.is_async = inspect.iscoroutinefunction(function)
        hints, names = get_type_hints(function), list(inspect.signature(function).parameters)
        self.input: Any = hints.get(names[0]) if len(names) in (1, 2) else None
        self.output: Any = hints.get("return")
        if not all(_is_model(each) for each in (self.input, self.output)):
            raise TypeError(
                f"Write it as `def {self.name}(request: Input, run: Run) -> Output`, where Input "
                "and Output are pydantic models."
            )
        if inspect.iscoroutinefunction(guard) and not self.is_async:
            raise TypeError(f"The guard is async, so {self.name} must be too.")

    def __call__(self, request: BaseModel | Json | str, run: Run) -> Any:
        """The request may be the model, a dict or JSON."""
        read = self.input.model_validate_json if type(request) is str else self.input.model_validate
        try:
            checked = read(request)
        except ValidationError as error:
            raise Refused(f"The input is not valid. {problems_of(error)}") from None
        if self.is_async:
            return self._awaited(checked, run)
        _heed(self.guard and _apply(self.guard, checked, run))
        return self._checked(_apply(self.function, checked, run))

    async def _awaited(self, request: BaseModel, run: Run) -> BaseModel:
        verdict = self.guard and _apply(self.guard, request, run)
        _heed(await verdict if inspect.isawaitable(verdict) else verdict)
        return self._checked(await _apply(self.function, request, run))

    def _checked(self, output: Any) -> BaseModel:
        try:
            return self.output.model_validate(output)
        except ValidationError as error:
            problem = f"{self.name} did not return a {self.output.__name__}. {problems_of(error)}"
            raise RunFailure("exit_code", problem) from None

    def signature(self) -> Json:
        schema = self.input.model_json_schema()
        if "properties" not in schema and "$ref" in schema:  # a model that contains itself
            schema |= schema["$defs"][schema.pop("$ref").rpartition("/")[2]]
        fields = schema.get("properties", {})
        secrets = [name for name, field in fields.items() if _is_secret(field)]
        if json.dumps(schema).count('"format": "password"') > len(secrets):
            raise RunFailure("setup", "A SecretStr must be a field of the input model itself.")
        return {
            "name": self.name,
            "description": inspect.getdoc(self.function) or "",
            "input": schema,
            "output": self.output.model_json_schema(mode="serialization"),
            "secretFields": secrets,
        }


def _is_model(hint: Any) -> bool:
    return inspect.isclass(hint) and issubclass(hint, BaseModel)


def _is_secret(field: Json) -> bool:
    return any(each.get("format") == "password" for each in field.get("anyOf", [field]))


def _apply(function: Callable[..., Any], request: BaseModel, run: Run) -> Any:
    return function(*(request, run)[: len(inspect.signature(function).parameters)])


def _heed(verdict: Any) -> None:
    if verdict is False:
        raise Refused("The agent's guard refused this input.")
    if verdict and isinstance(verdict, str):
        raise Refused(verdict)


@overload
def define_agent(function: Callable[..., Any], /) -> AgentFunction: ...
@overload
def define_agent(*, guard: Guard | None = None) -> Callable[..., AgentFunction]: ...
def define_agent(function: Any = None, /, *, guard: Guard | None = None) -> Any:
    """The guard takes the request, and the run if it wants. It refuses by returning a message."""

    def define(function: Callable[..., Any]) -> AgentFunction:
        return AgentFunction(function, guard)

    return define(function) if function else define
