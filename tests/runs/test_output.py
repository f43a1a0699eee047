import json

from hypothesis import given
from hypothesis import strategies as st

from companies.vault.concealment import MASK, Concealer
from tests.support.office import python, sh


def test_output_that_is_not_clean_text_fails_nothing_and_valid_text_is_kept(office):
    agent = office.hire(
        python(r"""
        def write(data):
            sys.stdout.buffer.write(data); sys.stdout.buffer.flush(); time.sleep(0.1)
        write(b"nul \0 invalid \xff\xfe\n")
        write(b'{"paperclip": "message", "text": "lone \\ud800 nul \\u0000"}\n')
        write(b'{"paperclip": "usage", "inputTokens": "many"}\n{"paperclip": \n')
        write("split 🎉".encode()[:-2]); write("🎉".encode()[-2:] + " 中文\n".encode())
        write(b"x" * 10_000_000 + b"\n")
        os.write(2, b"\0\xff")
        """)
    )

    run = office.ended(office.wake(agent))

    assert run["status"] == "succeeded"
    log = office.log(run, "stdout")
    assert log.startswith("nul \0 invalid \ufffd\ufffd\n")
    assert log.endswith("split 🎉 中文\n" + "x" * 10_000_000 + "\n")
    events = office.api.get(f"/heartbeat-runs/{run['id']}/events")
    assert "lone ? nul \ufffd" in [event["message"] for event in events]


def test_writing_to_the_stream_devices_loses_nothing(office):
    agent = office.hire(sh("echo one >&2; echo two > /dev/stderr; echo three | tee /dev/stdout"))

    run = office.ended(office.wake(agent))

    assert (office.log(run, "stderr"), office.log(run, "stdout")) == (
        "one\ntwo\n",
        "three\nthree\n",
    )


def test_a_log_pages_whole_at_any_size_also_after_its_chunks_are_merged(office):
    agent = office.hire(sh('for n in $(seq 25); do echo "línea 中 $n"; sleep 0.03; done'))
    run = office.ended(office.wake(agent))

    for size in (7, 100, 10_000):
        content, offset = "", 0
        while offset is not None:
            page = office.api.get(
                f"/heartbeat-runs/{run['id']}/log", offset=offset, limitBytes=size * 3
            )
            content, offset = content + page["content"], page.get("nextOffset")
        text = "".join(json.loads(line)["chunk"] for line in content.splitlines())
        assert text == "".join(f"línea 中 {n}\n" for n in range(1, 26))


def test_a_200_kb_prompt_arrives_whole(office):
    agent = office.hire(sh("wc -c"))
    office.task(agent, description="word " * 40_000)

    assert int(office.log(office.ended(office.nth_run(agent)))) > 200_000


@given(
    secrets=st.lists(st.text("abc", min_size=6, max_size=9), min_size=1, max_size=3),
    filler=st.lists(st.text("abc-", max_size=8), min_size=1, max_size=6),
    cuts=st.lists(st.integers(1, 12), max_size=20),
)
def test_however_a_stream_is_cut_into_writes_no_secret_gets_through(secrets, filler, cuts):
    concealer = Concealer(secrets)
    stream = "".join(text + secrets[n % len(secrets)] for n, text in enumerate(filler)).encode()
    released, used, written = b"", 0, 0
    for cut in cuts:
        written += cut
        length = concealer.safe_length(stream[used:written])
        released += concealer.in_bytes(stream[used : used + length])
        used += length
    released += concealer.in_bytes(stream[used:])

    assert released == concealer.in_bytes(stream)
    assert MASK.encode() in released
    assert not any(secret.encode() in released for secret in secrets)
