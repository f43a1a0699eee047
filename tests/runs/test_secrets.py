import json
from urllib.parse import quote

import httpx
from websockets.sync.client import connect

from tests.support.api import until
from tests.support.office import Office, python, sh

SECRET = 'tr0ub4dor"&/é-horse-battery'
MASK = "***REDACTED***"


def bound(office, value=SECRET, **fields):
    secret = office.api.post(f"{office.path}/secrets", name="deploy", value=value)
    return secret, {"DEPLOY": {"type": "secret_ref", "secretId": secret["id"], **fields}}


def test_a_secret_is_concealed_by_value_however_it_is_printed_or_posted(server, office):
    _secret, env = bound(office)
    agent = office.hire(
        python(
            """
            value = os.environ["DEPLOY"]
            print("whole", value)
            print("split", value[:9], end=""); time.sleep(0.3); print(value[9:])
            print(json.dumps({"escaped": value})); report("message", text=json.dumps(value))
            print("token", os.environ["PAPERCLIP_API_KEY"], "plain", os.environ["MY_API_KEY"])
            api.post(task + "/comments", body=f"Use {value} and {os.environ['PAPERCLIP_API_KEY']}")
            api.patch(task, description=value)
            print("holding"); time.sleep(1.5); sys.exit("failed with " + value)
            """,
            env=env | {"MY_API_KEY": "plain-horse-battery"},
        )
    )
    url = f"ws://127.0.0.1:{server.port}/api{office.path}/events/ws?token={server.token}"
    with connect(url, proxy=None) as socket:
        issue = office.task(agent)
        frames = [socket.recv(30)]
        while '"status":"failed"' not in frames[-1]:
            frames.append(socket.recv(30))

    run = office.ended(office.nth_run(agent))
    log = office.log(run)
    assert f"whole {MASK}\nsplit {MASK}\n" in log and f"token {MASK} plain {MASK}" in log
    assert run["error"].endswith(f"failed with {MASK}")
    comments = office.api.get(f"/issues/{issue['id']}/comments")
    assert comments[0]["body"] == f"Use {MASK} and {MASK}"
    events = office.api.get(f"/heartbeat-runs/{run['id']}/events")
    assert "horse-battery" not in str([log, run, frames, events, office.issue(issue)])
    assert b"horse-battery" not in server.stored_bytes()


def test_raw_output_does_not_stay_in_the_spool_while_the_run_goes_on(server, office):
    _secret, env = bound(office, "spooled-zebra-stripes")
    agent = office.hire(sh('echo "$DEPLOY"; echo holding; sleep 120', env=env))

    office.printed(office.wake(agent), "holding")

    until(lambda: b"zebra-stripes" not in server.stored_bytes(), 10)


def test_a_run_gets_only_allowed_and_bound_values_and_no_token_as_an_argument(new_server):
    markers = {
        "A_BRAND_NEW_NAME": "marker-1",
        "AWS_SECRET_ACCESS_KEY": "marker-2",
        "LANG": "C.UTF-8",
    }
    office = Office(new_server(PAPERCLIP_MAX_RUNS="7", **markers).start().api)
    source = """
        lines = [Path(f"/proc/{pid}/cmdline").read_text() for pid in (os.getpid(), os.getppid())]
        assert not any(os.environ["PAPERCLIP_API_KEY"] in line for line in lines)
        print(json.dumps(sorted(os.environ)))
    """

    run = office.ended(office.wake(office.hire(python(source, env={"OWN": "1"}))))

    names = set(json.loads(office.log(run))) - {"PWD", "LC_CTYPE"}
    ours = {name for name in names if name.startswith("PAPERCLIP_")}
    assert names - ours == {"HOME", "LANG", "OWN", "PATH", "TMPDIR", "TZ"}
    assert not ours & {"PAPERCLIP_HOME", "PAPERCLIP_MAX_RUNS"}


def test_a_binding_follows_or_pins_a_version_and_a_deleted_secret_fails_the_run(office):
    secret, latest = bound(office, "first-value")
    pinned = {"DEPLOY": latest["DEPLOY"] | {"version": 1}}
    agents = [office.hire(sh('printf %s "$DEPLOY" | wc -c', env=env)) for env in (latest, pinned)]
    office.api.post(f"/secrets/{secret['id']}/rotate", value="the-second-value")

    assert [int(office.log(office.ended(office.wake(agent)))) for agent in agents] == [16, 11]

    office.api.delete(f"/secrets/{secret['id']}")
    assert (
        "DEPLOY is bound to a secret that no longer"
        in office.ended(office.wake(agents[0]))["error"]
    )


def test_a_mask_that_is_sent_back_keeps_the_value(office):
    agent = office.hire(sh('printf %s "$FLAVOUR" | wc -c', env={"FLAVOUR": "mint"}))
    assert agent["adapterConfig"]["env"] == {"FLAVOUR": MASK}

    office.api.patch(f"/agents/{agent['id']}", adapterConfig=agent["adapterConfig"])

    assert int(office.log(office.ended(office.wake(agent)))) == 4
    office.api.patch(f"/agents/{agent['id']}", 422, adapterConfig={"env": {"NEW": MASK}})


def test_the_key_can_be_rotated_while_the_server_runs(new_server):
    server = new_server().start()
    office = Office(server.api)
    agent = office.hire(sh('printf %s "$DEPLOY" | wc -c', env=bound(office, "twelve-chars")[1]))
    old_key = (server.home / "keys/vault").read_text()

    server.command("rotate-key")

    assert old_key not in (server.home / "keys/vault").read_text()
    assert int(office.log(office.ended(office.wake(agent)))) == 12


def test_what_a_refused_request_held_reaches_no_log_or_error_page(server, office):
    marker = "marker-in-a-refused-request"
    with httpx.Client(base_url=server.url, trust_env=False) as browser:
        browser.get("/admin/login/")
        form = {"csrfmiddlewaretoken": browser.cookies["paperclip_csrf"], "username": "nobody"}
        replies = [
            browser.post("/admin/login/", data=form | {"password": marker}),
            browser.post("/admin/login/", data={"password": marker}),
            browser.get("/admin/", headers={"Cookie": f"paperclip_session={marker}"}),
            browser.get(f"/sign-in/{quote(marker)}"),
            office.api.using(marker).send("GET", "/companies"),
            office.api.send("POST", f"{office.path}/secrets", json={"value": marker}),
        ]

    assert not any(marker in reply.text for reply in replies)
    assert marker.encode() not in server.stored_bytes()
    assert server.home.stat().st_mode & 0o777 == 0o700
