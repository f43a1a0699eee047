"""The site in docs/deploy, through real nginx with TLS."""

import json
import ssl
import subprocess
from contextlib import suppress
from pathlib import Path

import httpx
import pytest
from websockets.sync.client import connect

from tests.support.api import Api, until
from tests.support.office import HOLD, Office, sh
from tests.support.programs import program
from tests.support.server import free_port

pytestmark = pytest.mark.one_database

SITE = Path(__file__).parents[2] / "docs" / "deploy" / "nginx.conf"


def nginx_in_front_of(server, port, folder):
    subprocess.run(
        [program("openssl"), "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
        + ["-nodes", "-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost"]
        + ["-keyout", folder / "key.pem", "-out", folder / "fullchain.pem"],
        check=True,
        capture_output=True,
    )
    site = SITE.read_text().replace("/etc/ssl/paperclip", str(folder))
    site = site.replace("listen 443", f"listen 127.0.0.1:{port}").replace("3100", str(server.port))
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    temporary = "".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds)
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/pid; events {{}}\n"
        f"http {{ {temporary}\n{site} }}"
    )
    return subprocess.Popen(
        [program("nginx", "/usr/sbin/nginx"), "-e", "stderr", "-c", folder / "nginx.conf"]
    )


def test_pages_sockets_and_event_streams_pass_through_nginx(new_server, tmp_path):
    port = free_port()
    public = f"https://localhost:{port}"
    server = new_server(PAPERCLIP_PUBLIC_URL=public)
    nginx = nginx_in_front_of(server, port, tmp_path)
    try:
        server.start()
        trust = ssl.create_default_context(cafile=tmp_path / "fullchain.pem")
        http = httpx.Client(base_url=public, verify=trust, trust_env=False, timeout=30)

        def is_up():
            with suppress(httpx.TransportError):
                return http.get("/api/health").is_success

        until(is_up)
        office = Office(Api(http, server.token))
        home = http.get(server.login_link(), follow_redirects=True)
        assert home.is_success and "login" not in home.url.path
        assert "max-age" in home.headers["Strict-Transport-Security"]

        cookie = {"Cookie": f"paperclip_session={http.cookies['paperclip_session']}"}
        url = f"wss://localhost:{port}/api{office.path}/events/ws"
        with connect(
            url, ssl=trust, origin=public, additional_headers=cookie, proxy=None
        ) as socket:
            run = office.wake(office.hire(sh(HOLD)))
            until(lambda: json.loads(socket.recv(30))["payload"].get("chunk") == "holding\n")

        bearer = {"Authorization": f"Bearer {server.token}"}
        with http.stream(
            "GET", f"/api/heartbeat-runs/{run['id']}/log/stream", headers=bearer
        ) as stream:
            assert any("holding" in line for line in stream.iter_lines())
        assert office.run(run)["status"] == "running"
    finally:
        nginx.terminate()
        nginx.wait()
