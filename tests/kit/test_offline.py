"""A Python agent's function with no server, and the parts that its run is made of."""

import asyncio

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel, SecretStr

from paperclip_kit import Refused, define_agent
from paperclip_kit.host import RunFailure
from paperclip_kit.journal import Journal
from paperclip_kit.model.loop import is_circling
from paperclip_kit.testing import OfflineRun
from runs.adapters.base import Failure
from runs.adapters.model import model_access

pytestmark = pytest.mark.one_database


class Number(BaseModel):
    value: int


@pytest.mark.parametrize(("verdict", "message"), [("Not today.", "Not today."), (False, "refused")])
def test_a_guard_refuses_before_any_work(verdict, message):
    async def slow_guard(request, run):
        return verdict

    @define_agent(guard=lambda request: verdict)
    def plain(request: Number) -> Number:
        raise AssertionError

    @define_agent(guard=slow_guard)
    async def awaited(request: Number) -> Number:
        raise AssertionError

    with pytest.raises(Refused, match=message):
        plain({"value": 1}, OfflineRun())
    with pytest.raises(Refused, match=message):
        asyncio.run(awaited({"value": 1}, OfflineRun()))


def test_input_and_output_are_checked():
    @define_agent
    def wrong(request: Number) -> Number:
        return {"value": "many"}

    with pytest.raises(Refused, match="value: Field required"):
        wrong({}, OfflineRun())
    with pytest.raises(RunFailure, match="did not return a Number"):
        wrong({"value": 1}, OfflineRun())


def test_a_secret_deep_in_the_input_is_refused_since_no_form_could_protect_it():
    class Deep(BaseModel):
        keys: list[SecretStr]

    @define_agent
    def deep(request: Deep) -> Number: ...

    with pytest.raises(RunFailure, match="field of the input model itself"):
        deep.signature()


def test_a_retry_skips_finished_steps_and_does_a_failed_one_again():
    run, done = OfflineRun(), []
    assert run.step("one", lambda: done.append(1) or (1, Number(value=2))) == [1, {"value": 2}]
    with pytest.raises(ZeroDivisionError):
        run.step("two", lambda: 1 / 0)

    run.retry()

    assert run.step("one", lambda: done.append(1), undo=done.append) == [1, {"value": 2}]
    assert run.step("two", lambda: None, undo=done.append) is None
    with pytest.raises(ValueError, match="Two steps are named 'two'"):
        run.step("two", lambda: 2)
    run.cancel()
    assert done == [1, None, [1, {"value": 2}]]


def test_the_log_samples_by_level_and_adds_context_and_hides_secrets():
    run = OfflineRun()
    run.log.sample(debug=0.25)
    for number in range(8):
        run.log.debug(number)
    run.step("pay", lambda: run.log.bind(shop="A").error("Lost", key=SecretStr("hush")))

    assert [entry["text"] for entry in run.logs] == ["0", "4", "Lost"]
    assert run.logs[-1]["fields"] == {
        "shop": "A",
        "key": "**********",
        "runId": "offline",
        "agentId": "offline",
        "step": "pay",
    }


def test_a_metric_must_be_a_finite_number():
    run = OfflineRun()
    run.metric("queue", 3)
    with pytest.raises(ValueError, match="finite"):
        run.metric("queue", float("nan"))
    assert run.metrics == {"queue": [3]}


@settings(max_examples=20)
@given(st.lists(st.text(max_size=5), max_size=4), st.integers(0, 80))
def test_a_journal_cut_at_any_byte_keeps_its_whole_entries(tmp_path, texts, size):
    journal = Journal(tmp_path / "whole.jsonl")
    for text in texts:
        journal.add(text=text)
    kept = journal.path.read_bytes()[:size]
    journal.delete()
    (tmp_path / "cut.jsonl").write_bytes(kept)

    cut = Journal(tmp_path / "cut.jsonl")
    cut.add(text="next")
    lines = cut.path.read_bytes().splitlines()
    cut.delete()

    assert [each["text"] for each in cut.entries] == [*texts[: kept.count(b"\n")], "next"]
    assert lines[-1] == b'{"text": "next"}'


@pytest.mark.parametrize(
    ("calls", "expected"),
    [("aaa", False), ("baaaa", True), ("abababab", True), ("abacadae", False), ("abc" * 4, True)],
)
def test_going_round_in_circles_is_told_from_checking_as_one_goes(calls, expected):
    assert is_circling(calls) is expected


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ({"api_key": " sk-ant-api03-x\n"}, ("anthropic", "sk-ant-api03-x", None)),
        ({"api_key": "sk-proj-x"}, ("openai", "sk-proj-x", None)),
        ({"env": {"GEMINI_API_KEY": "x"}}, ("google", "x", None)),
        (
            {"api_key": "sk-or-x", "model": "a/b"},
            ("openrouter", "sk-or-x", "https://openrouter.ai/api/v1"),
        ),
        (
            {"base_url": "http://localhost:11434/v1", "model": "qwen3"},
            ("compatible", "none", "http://localhost:11434/v1"),
        ),
    ],
)
def test_a_key_shows_its_provider(config, expected):
    access = model_access(config)
    assert (access["provider"], access["api_key"], access["base_url"]) == expected


@pytest.mark.parametrize(
    ("config", "problem"),
    [
        ({}, "Give this agent a provider's key"),
        ({"api_key": "sk-123"}, "Choose the provider"),
        ({"api_key": "sk-ant-…x"}, "Paste it again"),
        ({"api_key": "sk-or-x"}, "Name the model"),
    ],
)
def test_a_key_is_sent_nowhere_on_a_guess(config, problem):
    with pytest.raises(Failure, match=problem):
        model_access(config)
