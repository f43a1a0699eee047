import json
import re
import threading
import time
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlencode, urlsplit

import httpx
import jwt
import pytest
from aiosmtpd.controller import Controller

from tests.support.api import until
from tests.support.office import Office
from tests.support.server import free_port

pytestmark = pytest.mark.one_database


class Provider(BaseHTTPRequestHandler):
    """An OpenID Connect provider that signs in whoever `server.claims` describes."""

    def do_GET(self):
        url, address = urlsplit(self.path), self.server.url
        if url.path == "/authorize":
            asked = {key: value for key, (value,) in parse_qs(url.query).items()}
            self.send_response(302)
            back = urlencode({"code": "c", "state": asked["state"]})
            self.send_header("Location", f"{asked['redirect_uri']}?{back}")
            self.end_headers()
        elif url.path == "/userinfo":
            self.answer(self.server.claims)
        else:
            names = {"authorization": "authorize", "token": "token", "userinfo": "userinfo"}
            self.answer(
                {"issuer": address}
                | {f"{k}_endpoint": f"{address}/{v}" for k, v in names.items()}
                | {"jwks_uri": f"{address}/keys"}
            )

    def do_POST(self):
        claims = {"iss": self.server.url, "aud": "paperclip", "exp": time.time() + 60}
        id_token = jwt.encode(self.server.claims | claims, "k" * 32)
        self.answer({"access_token": "a", "token_type": "Bearer", "id_token": id_token})

    def answer(self, body):
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


@pytest.fixture
def provider():
    with ThreadingHTTPServer(("127.0.0.1", 0), Provider) as running:
        running.url = f"http://127.0.0.1:{running.server_port}"
        threading.Thread(target=running.serve_forever, daemon=True).start()
        yield running
        running.shutdown()


def test_groups_give_and_take_roles_and_nobody_else_gets_in(new_server, provider):
    server = new_server(
        PAPERCLIP_OIDC_ISSUER=provider.url,
        PAPERCLIP_OIDC_CLIENT_ID="paperclip",
        PAPERCLIP_OIDC_CLIENT_SECRET="shh",
        PAPERCLIP_OIDC_ROLES="finance=reviewer, leads=ACM:manager",
    ).start()
    Office(server.api, "Acme"), Office(server.api, "Birch")
    server.shell("User.objects.update(email='owner@example.com')")

    def sign_in(subject, *groups):
        claims = {"sub": subject, "groups": groups, "preferred_username": "owner"}
        provider.claims = claims | {"email": "owner@example.com", "email_verified": True}
        with httpx.Client(base_url=server.url, follow_redirects=True, trust_env=False) as browser:
            link = re.search(r'href="([^"]*/oidc/[^"]*)"', browser.get("/admin/login/").text)[1]
            page = browser.get(link)
        assert page.is_success
        roles = server.shell(
            "print(*sorted(f'{m.company.name}:{m.role}' for m in"
            " Member.objects.filter(user__is_operator=False)))"
        )
        return "login" not in page.url.path, roles

    assert sign_in("stranger", "sales") == (False, "")
    assert server.shell("print(User.objects.count())") == "1"
    assert sign_in("ada", "finance", "leads") == (True, "Acme:manager Birch:reviewer")
    assert sign_in("ada", "leads") == (True, "Acme:manager")
    assert sign_in("ada") == (False, "")


def test_a_forgotten_password_is_reset_by_mail(new_server, page):
    class Inbox(list):
        async def handle_DATA(self, server, session, envelope):
            self.append(message_from_bytes(envelope.content, policy=policy.default))
            return "250 OK"

    inbox = Inbox()
    smtp = Controller(inbox, "127.0.0.1", free_port())
    smtp.start()
    server = new_server(EMAIL_URL=f"smtp://127.0.0.1:{smtp.port}").start()
    Office(server.api)
    server.shell("User.objects.update(email='owner@example.com')")

    for address in ("nobody@example.com", "owner@example.com"):
        page.goto(f"{server.url}/admin/login/")
        page.click("a[href$='/reset/']")
        page.fill("[name=email]", address)
        page.keyboard.press("Enter")
        page.wait_for_url("**/reset/sent/")
    (letter,) = until(lambda: inbox)
    smtp.stop()
    page.goto(re.search(r"http://\S+/reset/key/\S+", letter.get_content())[0])
    for name in ("password1", "password2"):
        page.fill(f"[name={name}]", "a long new passphrase")
    page.keyboard.press("Enter")
    page.wait_for_url("**/reset/done/")

    assert letter["To"] == "owner@example.com"
    assert (
        server.shell("print(User.objects.get().check_password('a long new passphrase'))") == "True"
    )


def test_there_is_no_sign_up(client, db):
    assert client.get("/accounts/signup/").url == "/admin/login/"
