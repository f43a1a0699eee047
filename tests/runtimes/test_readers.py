"""Each parser, on what the real program printed."""

import json
import os
import re
import runpy
import threading
from datetime import UTC, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from paperclip_kit import gemini, hermes, hermes_gateway, openclaw
from paperclip_kit.remote import Failed
from paperclip_kit.report import report
from runs.adapters.causes import provider_failure
from runs.adapters.codex import CodexReader
from runs.adapters.cursor import CursorReader
from runs.adapters.gemini import GeminiReader
from runs.adapters.reading import Tail
from runs.adapters.registry import ADAPTERS
from runs.adapters.reports import ReportReader
from tests.runtimes.captures import EXIT_CODES, FOLDER, calls, captured, feed, replay, tokens

pytestmark = pytest.mark.one_database

DROID = Path(__file__).parents[2] / "docs/examples/paperclip-droid/paperclip_droid.py"
READERS = {
    name: ADAPTERS[name].reader
    for name in ("claude_local", "codex_local", "opencode_local", "gemini_local", "pi_local")
} | {"droid_local": runpy.run_path(str(DROID))["DroidReader"]}
CAUSES = {
    "auth-failed": "login",
    "rate-limited": "rate_limit",
    "unknown-session": "session",
    "resume-failed-offline": "session",
    "turn-cap": "turn_limit",
    "budget-cap": "budget_spent",
}
THREAD = "01a2d724-eff4-7bb0-b22f-d2d3be1bbcb5"
ROLLOUT = (FOLDER / "codex_local/rollout-usage.jsonl").read_text().splitlines(keepends=True)


@pytest.mark.parametrize("runtime", READERS)
def test_a_good_run_gives_its_transcript_summary_session_and_tokens(runtime):
    reader = replay(runtime, "ok", READERS[runtime])

    assert reader.verdict is None
    assert [entry.kind for entry in reader.entries] == ["tool_call", "tool_result", "message"]
    call, result, _message = reader.entries
    assert "echo hello-from-shell" in call.payload["input"]["command"]
    assert result.message.startswith("hello-from-shell")
    assert result.payload == {"id": call.payload["id"], "isError": False}
    assert (reader.summary, tokens(reader)) == ("All done.", calls(2))
    assert reader.session_id


@pytest.mark.parametrize("runtime", ["claude_local", "opencode_local", "pi_local"])
def test_a_runtimes_own_cost_is_kept(runtime):
    (usage,) = replay(runtime, "ok").usage.values()

    assert usage.micros == pytest.approx(7695, abs=1)
    assert usage.cache_write_tokens == 100


@pytest.mark.parametrize("runtime", [name for name in READERS if name != "droid_local"])
def test_a_resumed_run_counts_only_its_own_tokens(runtime):
    first = replay(runtime, "ok")

    second = replay(
        runtime, "resumed", resumed=first.session_id, before=first.session_state.get("thread", {})
    )

    assert (second.verdict, tokens(second)) == (None, calls(1))


@pytest.mark.parametrize(
    ("runtime", "case"),
    [(runtime, case) for runtime in READERS for case in EXIT_CODES[runtime] if case in CAUSES],
)
def test_a_failure_is_sorted_by_its_cause(runtime, case):
    verdict = replay(runtime, case, READERS[runtime], resumed=True).verdict

    assert verdict.cause == CAUSES[case]
    assert "\x1b" not in verdict.message


@pytest.mark.parametrize("runtime", READERS)
def test_exit_0_without_a_result_fails_and_talk_of_a_429_does_not(runtime):
    talk = captured(runtime, "ok").replace("All done.", "HTTP 429: rate limit reached, I wrote.")

    assert feed(READERS[runtime]({}), "").verdict.cause == "no_result"
    assert feed(READERS[runtime]({}), talk).verdict is None


def test_claude_counts_a_streamed_call_with_its_final_output():
    lines = captured("claude_local", "partial-messages").splitlines(keepends=True)

    cut_short = feed(READERS["claude_local"]({}), "".join(lines[:-1]), exit_code=143)

    assert tokens(cut_short) == tokens(replay("claude_local", "partial-messages")) != calls(0)


def codex_at(folder, **notes):
    reader = CodexReader({"sessions": str(folder), "since": 0, **notes})
    list(reader.read_event({"type": "thread.started", "thread_id": THREAD}))
    return reader


def test_codex_is_metered_from_its_rollout_as_it_grows_and_not_twice(tmp_path):
    rollout = tmp_path / "2027/01/02/rollout.jsonl"
    rollout.parent.mkdir(parents=True)
    reader = codex_at(tmp_path)

    rollout.write_text(ROLLOUT[0] + ROLLOUT[1][:100])
    reader.poll()
    assert tokens(reader) == calls(1)

    rollout.write_text(ROLLOUT[0] + ROLLOUT[1])
    feed(reader, captured("codex_local", "ok"))
    assert (list(reader.usage), tokens(reader)) == (["gpt-5.5"], calls(2))

    rollout.write_text("".join(ROLLOUT))
    resumed = codex_at(tmp_path, resumed=THREAD, before=reader.session_state["thread"])
    resumed.poll()
    assert tokens(resumed) == calls(1)


def test_gemini_counts_each_new_message_of_its_chat_file_once(tmp_path):
    def message(name, at):
        counts = {"input": 1200, "cached": 200, "output": 30, "thoughts": 10, "total": 1240}
        return json.dumps({"id": name, "timestamp": at, "model": "m", "tokens": counts}) + "\n"

    old, new = message("a", "2020-01-01T00:00:00Z"), message("b", "2022-01-01T00:00:00Z")
    (tmp_path / "session.jsonl").write_text(old + new + new + '{"tokens": null}\n')
    since = datetime(2021, 1, 1, tzinfo=UTC).timestamp()

    assert tokens(feed(GeminiReader({"chats": str(tmp_path), "since": since}), "")) == calls(1)


def test_usage_files_are_read_past_planted_links_and_pipes(tmp_path):
    own, elsewhere = tmp_path / "own", tmp_path / "elsewhere"
    for folder in (own, elsewhere):
        folder.mkdir()
        (folder / "real.jsonl").write_text(json.dumps({"in": folder.name}) + "\n")
    os.mkfifo(own / "pipe.jsonl")
    (own / "link.jsonl").symlink_to(elsewhere / "real.jsonl")
    (own / "folder").symlink_to(elsewhere)

    assert list(Tail(str(own), 0).records(b"in")) == [{"in": "own"}]
    assert list(Tail(str(own / "folder"), 0).records(b"in")) == []


@given(st.lists(st.text(max_size=5), min_size=1, max_size=6))
def test_geminis_fragments_are_stored_as_one_message(fragments):
    events = [
        {"type": "message", "role": "assistant", "content": f, "delta": True} for f in fragments
    ]
    lines = [b"noise\n", *(json.dumps(event).encode() + b"\n" for event in events), b"{}\n"]

    before, message, after = gemini.joined(lines)

    assert (before, after) == (b"noise\n", b"{}\n")
    assert json.loads(message)["content"] == "".join(fragments)


@pytest.mark.parametrize("case", EXIT_CODES["hermes_local"])
def test_hermes_is_judged_by_what_it_printed(case, capsys):
    streams = (captured("hermes_local", case, stream) for stream in ("stdout", "stderr"))
    hermes.report_outcome(code := EXIT_CODES["hermes_local"][case], *streams)

    reader = feed(ReportReader({}), capsys.readouterr().out, code)

    assert (reader.verdict and reader.verdict.cause) == CAUSES.get(case)
    assert reader.session_id.startswith("20270102_") != (case == "unknown-session")


def test_hermes_session_totals_become_the_runs_own(capsys):
    line = next(x for x in captured("hermes_gateway", "cancelled").split("\n") if ".session" in x)
    before = json.loads(line)["session"]
    counts = ("input_tokens", "output_tokens", "cache_read_tokens", "api_call_count")

    hermes.Meter([before]).update(before | {name: before[name] * 3 for name in counts})

    reader = feed(ReportReader({}), capsys.readouterr().out)
    assert (tokens(reader), reader.context_tokens) == (calls(2), 1240)
    assert reader.usage["gpt-4.1"].micros is None


@pytest.mark.parametrize(
    ("case", "cause"),
    [
        ("ok", None),
        ("resumed", None),
        ("cancelled", "exit_code"),
        ("auth-failed", "login"),
        ("bad-gateway-key", "login"),
        ("rate-limited", "rate_limit"),
    ],
)
def test_the_hermes_gateways_replies_give_the_outcome(case, cause, capsys, monkeypatch):
    exchanges = re.findall(r"^> (\w+ \S+).*\n< (\d+)\n(.*)", captured("hermes_gateway", case), re.M)
    replies = {asked: (int(status), body.encode()) for asked, status, body in exchanges}
    monkeypatch.setattr(hermes_gateway, "told_to_stop", threading.Event)
    monkeypatch.setattr(
        hermes_gateway, "send", lambda method, url, *_: replies.get(f"{method} {url}", (404, b""))
    )
    job = {"url": "", "session": "new", "is_resumed": False, "prompt": "", "instructions": ""}

    try:
        hermes_gateway.work(job)
    except Failed as failure:
        report("failure", **failure.fields)

    reader = feed(ReportReader({}), capsys.readouterr().out)
    assert (reader.verdict and reader.verdict.cause, bool(reader.summary)) == (cause, not cause)


def openclaw_run(case, capsys):
    frames = [json.loads(line) for line in captured("openclaw_gateway", case).splitlines()]
    asked = [f["send"] for f in frames if f.get("send", {}).get("method") in ("agent", "connect")][
        -1
    ]
    transcript = openclaw.Transcript(asked["params"].get("idempotencyKey"))
    try:
        for frame in (frame["recv"] for frame in frames if "recv" in frame):
            if frame["type"] == "event":
                transcript.read_event(frame)
            elif (
                frame["id"] == asked["id"] and frame.get("payload", {}).get("status") != "accepted"
            ):
                transcript.read_outcome(frame)
    except Failed as failure:
        report("failure", **failure.fields)
    return feed(ReportReader({}), capsys.readouterr().out)


@pytest.mark.parametrize(
    ("case", "cause", "requests"),
    [
        ("ok", None, 2),
        ("resumed", None, 1),
        ("cancelled", "exit_code", 1),
        ("auth-failed", "login", 0),
        ("bad-gateway-key", "login", 0),
        ("rate-limited", "rate_limit", 0),
        ("unknown-agent", "exit_code", 0),
    ],
)
def test_openclaws_frames_give_the_outcome_and_the_tokens(case, cause, requests, capsys):
    reader = openclaw_run(case, capsys)

    assert (reader.verdict and reader.verdict.cause, tokens(reader)) == (cause, calls(requests))


def test_cursor_is_read_as_its_documentation_describes():
    """There is no capture: these lines follow the documentation."""
    call = {"type": "tool_call", "call_id": "c", "session_id": "s"}
    events = [
        call | {"subtype": "started", "tool_call": {"readToolCall": {"args": {"path": "a"}}}},
        call | {"subtype": "completed", "tool_call": {"readToolCall": {"result": {"success": {}}}}},
        {"type": "assistant", "message": {"content": [{"type": "text", "text": "Read."}]}},
        {"type": "result", "result": "Read.", "usage": {"inputTokens": 5, "outputTokens": 2}},
    ]

    reader = feed(CursorReader({}), "\n".join(map(json.dumps, events)))

    assert [entry.kind for entry in reader.entries] == ["tool_call", "tool_result", "message"]
    assert (reader.verdict, reader.session_id, tokens(reader)) == (None, "s", (5, 0, 2))


@pytest.mark.parametrize(
    ("words", "zone", "clock"),
    [
        ("resets 3pm (Europe/Berlin)", "Europe/Berlin", (15, 0)),
        ("resets 12am (Asia/Tokyo)", "Asia/Tokyo", (0, 0)),
        ("resets at 15:00", None, (15, 0)),
        ("try again at 3:05 PM.", None, (15, 5)),
    ],
)
def test_a_limit_that_lifts_at_a_time_of_day_lifts_when_that_next_comes(words, zone, clock):
    lifts = provider_failure("It", f"Usage limit reached, {words}").retry_at

    local = lifts.astimezone(zone and ZoneInfo(zone))
    assert (local.hour, local.minute) == clock
    assert timedelta(0) < lifts - datetime.now(UTC) <= timedelta(hours=25)


@pytest.mark.parametrize(
    ("words", "lifts"),
    [
        ("until 2031-05-06T07:08:09Z", datetime(2031, 5, 6, 7, 8, 9, tzinfo=UTC)),
        ("resets 3pm (Nowhere/Land)", None),
        ("resets at 27:00", None),
    ],
)
def test_a_stated_time_is_believed_only_if_it_exists(words, lifts):
    assert provider_failure("It", f"Rate limit reached, {words}").retry_at == lifts


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("HTTP 429: Over quota: check your billing details.", "billing"),
        ("HTTP 429: Over quota: check your billing details. Please retry in 20.5s.", "rate_limit"),
        ("The key is temporarily disabled after a provider auth/billing failure.", "login"),
    ],
)
def test_not_every_mention_of_billing_is_an_unpaid_bill(words, cause):
    assert provider_failure("It", words).cause == cause
