"""A real mail server and a real web server on loopback, which keep what they are sent."""

import email
import email.policy
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

from aiosmtpd.controller import Controller

from tests.support.server import free_port


class Mailbox:
    def __init__(self):
        self.messages, self.refusal = [], None
        self.port = free_port()
        self._server = Controller(self, "127.0.0.1", self.port, ready_timeout=30)
        self._server.start()

    async def handle_DATA(self, server, session, envelope):
        if self.refusal:
            return self.refusal
        message = email.message_from_bytes(envelope.content, policy=email.policy.default)
        message.recipients = envelope.rcpt_tos
        self.messages.append(message)
        return "250 OK"

    def close(self):
        self._server.stop()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        call = SimpleNamespace(path=self.path, headers=self.headers, body=body)
        call.json = body and json.loads(body)
        self.server.calls.append(call)
        if self.path == "/silent":
            self.server.closing.wait()
            return
        self.send_response(self.server.statuses.pop(0) if self.server.statuses else 200)
        self.send_header("Location", "/elsewhere")
        self.send_header("Content-Length", "0")
        self.end_headers()

    do_GET = do_POST

    def log_message(self, *args):
        pass


class Receiver(ThreadingHTTPServer):
    """It answers with `statuses` in turn and then with 200, and never answers at /silent."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.calls, self.statuses, self.closing = [], [], threading.Event()
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}"
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()
