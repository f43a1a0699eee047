"""One repository, served over HTTP on loopback by git's own backend."""

import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.packages.support import written

ENV = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1", "GIT_HTTP_EXPORT_ALL": "1"}


class GitServer(ThreadingHTTPServer):
    def __init__(self, root):
        super().__init__(("127.0.0.1", 0), Backend)
        self.root, self.folder, self.requests = root, root / "repo", []
        self.url = f"http://127.0.0.1:{self.server_port}/repo"
        self.folder.mkdir(parents=True)
        self.git("init", "-b", "main")
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        super().__exit__(*error)

    def git(self, *arguments):
        command = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com", *arguments]
        return subprocess.check_output(command, cwd=self.folder, env=ENV, text=True).strip()

    def commit(self, files):
        written(self.folder, files)
        self.git("add", "-A")
        self.git("commit", "-m", "Change")
        return self.git("rev-parse", "HEAD")


class Backend(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        path, _, query = self.path.partition("?")
        variables = {
            "GIT_PROJECT_ROOT": str(self.server.root),
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
        }
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        done = subprocess.run(
            ["git", "http-backend"], input=body, env=ENV | variables, capture_output=True
        )
        status = b"404 Not Found" if done.stdout.startswith(b"Status: 404") else b"200 OK"
        self.wfile.write(b"HTTP/1.0 " + status + b"\r\n" + done.stdout)

    do_POST = do_GET

    def log_message(self, *arguments):
        pass
