"""Calls a model. Each call is allowed by the budget first, and metered afterwards."""

import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from pydantic_ai import exceptions
from pydantic_ai.direct import model_request_stream
from pydantic_ai.messages import (
    InstructionPart,
    ModelMessage,
    ModelMessagesTypeAdapter,
    ModelRequest,
    ModelResponse,
    PartEndEvent,
    TextPart,
    ThinkingPart,
)
from pydantic_ai.models import Model, ModelRequestParameters, StreamedResponse
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from paperclip_kit.background import in_loop
from paperclip_kit.host import Host, Json, RunFailure
from paperclip_kit.tools.base import Tool

BOOKING_SECONDS = 120
CHARACTERS_PER_TOKEN = 4
_ERRORS = (exceptions.ModelAPIError, exceptions.UnexpectedModelBehavior, exceptions.UserError)
# For an error that came with no status, or with one that misleads: Gemini's for a bad key is 400.
_STATUS_OF = {
    exceptions.ModelAuthenticationError: 401,
    exceptions.ModelQuotaExceededError: 402,
    exceptions.ModelNotFoundError: 404,
    exceptions.ModelContextWindowExceededError: 413,
    exceptions.ModelRateLimitError: 429,
    exceptions.ModelRequestRejectedError: 400,
    exceptions.ContentFilterError: 400,
    exceptions.UserError: 400,
}


class TooLong(RunFailure):
    """The request does not fit in the model's context."""


class MeteredModel:
    def __init__(self, host: Host) -> None:
        self._host, self._config = host, host.config
        try:
            self._model = _connect(self._config)
        except exceptions.UserError as error:
            raise RunFailure("setup", str(error)) from None
        self._settings = ModelSettings(cache=True)
        if most := self._config.get("max_output_tokens"):
            self._settings["max_tokens"] = most
        self._turn = threading.Lock()  # calls side by side would all pass one look at the budget
        self._tokens = 0

    def ask(self, prompt: str, instructions: str = "") -> str:
        reply = self.request([ModelRequest.user_text_prompt(prompt)], instructions)
        return reply.text or ""

    def request(
        self, messages: Sequence[ModelMessage], instructions: str, tools: Sequence[Tool] = ()
    ) -> ModelResponse:
        parameters = ModelRequestParameters(
            function_tools=[
                ToolDefinition(
                    name=each.name,
                    description=each.description,
                    parameters_json_schema=each.parameters,
                    strict=False,
                )
                for each in tools
            ],
            instruction_parts=[InstructionPart(instructions)] if instructions else None,
        )
        with self._turn:
            if not self._host.plan["is_trial"]:
                self._check_budget()
            offered = [each.name for each in tools]
            self._debug("Request", messages[-1], instructions=instructions, tools=offered)
            opened: list[StreamedResponse] = []
            try:
                reply = in_loop(self._stream(messages, parameters, opened)).result()
            except _ERRORS as error:
                raise self._failure(error) from None
            finally:  # a reply that broke off, or whose run was stopped, is billed too
                for stream in opened:
                    self._meter(messages, stream.get())
            self._debug("Reply", reply)
        return reply

    async def _stream(
        self,
        messages: Sequence[ModelMessage],
        parameters: ModelRequestParameters,
        opened: list[StreamedResponse],
    ) -> ModelResponse:
        async with model_request_stream(
            self._model,
            messages,
            model_settings=self._settings,
            model_request_parameters=parameters,
        ) as stream:
            opened.append(stream)
            async for event in stream:
                # Whole parts only: a secret cut into fragments could not be concealed.
                part = event.part if isinstance(event, PartEndEvent) else None
                if isinstance(part, TextPart | ThinkingPart) and part.content.strip():
                    kind = "message" if isinstance(part, TextPart) else "thinking"
                    self._host.report(kind, text=part.content)
            return stream.get()

    def _failure(self, error: Exception) -> RunFailure:
        """The supervisor tells the cause from the provider's status and words."""
        words, status = str(error), 503
        if isinstance(error, exceptions.ModelHTTPError):
            body: Any = error.body
            body = body.get("error", body) if isinstance(body, dict) else body
            words = str(body.get("message", body) if isinstance(body, dict) else body or words)
            status = error.status_code
            if error.retry_after:
                words = f"Try again in {error.retry_after:.0f} s. {words}"
        status = next((s for kind, s in _STATUS_OF.items() if isinstance(error, kind)), status)
        failure = TooLong if status == 413 else RunFailure
        return failure("exit_code", words, runtime=self._config["model"], status=status)

    def _check_budget(self) -> None:
        """The supervisor books usage a moment after it is reported, so wait for that."""
        deadline, pause = time.monotonic() + BOOKING_SECONDS, 0.01
        while time.monotonic() < deadline:
            with suppress(OSError):  # the server is restarting
                standing = self._host.standing()
                if standing["refusal"]:
                    raise RunFailure("budget_spent", standing["refusal"])
                if standing["bookedTokens"] >= self._tokens:
                    return
            time.sleep(pause := min(pause * 1.5, 1))
        raise RunFailure("transient", "The budget could not be checked.")

    def _meter(self, messages: Sequence[ModelMessage], reply: ModelResponse) -> None:
        used = reply.usage
        if reply.parts and not used.total_tokens:
            used.input_tokens, used.output_tokens = _tokens_in(messages), _tokens_in([reply])
            self._host.report(
                "notice", text="The provider gave no token counts. These are guessed."
            )
        tokens = {
            "inputTokens": max(
                used.input_tokens - used.cache_read_tokens - used.cache_write_tokens, 0
            ),
            "cachedInputTokens": used.cache_read_tokens,
            "cacheWriteTokens": used.cache_write_tokens,
            "outputTokens": used.output_tokens,
        }
        self._tokens += sum(tokens.values())
        names = {name: self._config[name] for name in ("provider", "model")}
        billed = used.cost if names["provider"] == "openrouter" else None
        self._host.report("usage", **names, **tokens, costUsd=billed and float(billed))

    def _debug(self, label: str, message: ModelMessage, **more: Any) -> None:
        if self._config.get("debug"):
            (shown,) = ModelMessagesTypeAdapter.dump_python(
                [message], mode="json", exclude_none=True
            )
            self._host.report("log", level="debug", text=label, fields=shown | more)


def _tokens_in(messages: Sequence[ModelMessage]) -> int:
    texts = (
        getattr(part, "content", None) or getattr(part, "args", "")
        for message in messages
        for part in message.parts
    )
    return sum(len(str(text)) for text in texts) // CHARACTERS_PER_TOKEN + 1


def _connect(config: Json) -> Model:
    """Each provider's library takes a second or more to import."""
    name, provider = config["model"], config["provider"]
    access = {"api_key": config.get("api_key", "none"), "base_url": config.get("base_url")}
    if provider == "anthropic":
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        return AnthropicModel(name, provider=AnthropicProvider(**access))
    if provider == "google":
        from pydantic_ai.models.google import GoogleModel
        from pydantic_ai.providers.google import GoogleProvider

        return GoogleModel(name, provider=GoogleProvider(**access))
    if provider == "openrouter":
        from pydantic_ai.models.openrouter import OpenRouterModel
        from pydantic_ai.providers.openrouter import OpenRouterProvider

        return OpenRouterModel(name, provider=OpenRouterProvider(**access))
    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
    from pydantic_ai.providers.openai import OpenAIProvider

    kind = OpenAIResponsesModel if provider == "openai" else OpenAIChatModel
    return kind(name, provider=OpenAIProvider(**access))
