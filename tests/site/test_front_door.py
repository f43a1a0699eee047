import httpx
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from tests.support.office import python

FOREIGN = "http://another-site.invalid"


def socket_url(server, office):
    return f"ws://127.0.0.1:{server.port}/api{office.path}/events/ws"


def opens(url, **options):
    try:
        with connect(url, proxy=None, **options):
            return True
    except InvalidStatus as refusal:
        assert refusal.response.status_code == 403
        return False


@pytest.fixture
def cookie(server):
    reply = httpx.get(server.login_link(), trust_env=False)
    return {"Cookie": f"paperclip_session={reply.cookies['paperclip_session']}"}


def test_a_made_up_host_is_refused_everywhere(server, office):
    host = {"Host": "another-site.invalid"}
    upgrade = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13"}
    upgrade |= {"Sec-WebSocket-Key": "MDEyMzQ1Njc4OWFiY2RlZg=="}

    assert server.api.send("GET", "/companies", host).status_code == 400
    assert server.api.http.get("/admin/login/", headers=host).status_code == 400
    assert server.api.send("GET", f"{office.path}/events/ws", host | upgrade).status_code == 403


def test_a_foreign_origin_can_neither_write_nor_listen(server, office, cookie):
    url, bearer = socket_url(server, office), {"Authorization": f"Bearer {server.token}"}

    write = office.api.send(
        "POST", f"{office.path}/issues", {"Origin": FOREIGN}, json={"title": "x"}
    )

    assert write.status_code == 403
    assert not opens(url, additional_headers=cookie, origin=FOREIGN)
    assert not opens(url, additional_headers=bearer, origin=FOREIGN)
    assert not opens(url, additional_headers=cookie)
    assert not opens(url, origin=server.url)
    assert opens(url, additional_headers=cookie, origin=server.url)
    assert opens(url, additional_headers=bearer)


def test_the_api_takes_no_cookie(server, cookie):
    assert server.api.using(None).send("GET", "/companies", cookie).status_code == 401


def test_a_socket_closes_when_its_key_is_revoked(server, office):
    agent = office.hire()
    with connect(
        f"{socket_url(server, office)}?token={office.as_agent(agent).token}", proxy=None
    ) as socket:
        office.api.post(f"/agents/{agent['id']}/terminate")

        with pytest.raises(ConnectionClosed):
            for _ in range(20):
                socket.recv(30)


def test_guessing_a_password_is_throttled(server):
    with httpx.Client(base_url=server.url, trust_env=False) as browser:
        browser.get("/admin/login/")
        form = {"csrfmiddlewaretoken": browser.cookies["paperclip_csrf"], "username": "guessed"}
        codes = [
            browser.post("/admin/login/", data=form | {"password": "no"}).status_code
            for _ in range(9)
        ]

    assert codes == [200] * 7 + [429] * 2


def test_malformed_json_is_named_and_never_a_500(office):
    headers = {"Content-Type": "application/json"}

    reply = office.api.send("POST", f"{office.path}/issues", headers, content=b'{"title": ')

    assert reply.status_code == 400 and "Not valid JSON" in reply.json()["error"]


def test_an_agents_refused_request_is_in_the_audit_trail(office):
    agent = office.hire(python("api.post(f'/agents/{me}/keys', name='mine')"))

    run = office.ended(office.wake(agent))

    (row,) = office.actions("request.refused")
    assert (row["agentId"], row["runId"]) == (agent["id"], run["id"])
    assert row["details"]["request"] == f"POST /api/agents/{agent['id']}/keys"
