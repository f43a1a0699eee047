"""A real `paperclip start`, with a data folder and a database of its own."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import uuid
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import psutil
import psycopg

from tests.support.api import Api, until

PAPERCLIP = str(Path(sys.executable).with_name("paperclip"))
POSTGRES = os.environ.get("TEST_DATABASE_URL", "")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def _in_postgres(statement):
    with psycopg.connect(POSTGRES, autocommit=True) as connection:
        connection.execute(statement)


class Server:
    """Its environment is built from nothing, so no login of the developer's can reach an agent."""

    def __init__(self, folder, *, copy_of=None, **variables):
        self.folder = Path(folder)
        self.home = self.folder / "data folder"
        self.user_home = self.folder / "user"
        self.user_home.mkdir(parents=True)
        self.output = self.folder / "output.txt"
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.process = None
        self.token = copy_of and copy_of.token
        self.database = f"paperclip_{uuid.uuid4().hex}"
        self.env = {
            "PATH": os.pathsep.join(
                [str(Path(sys.executable).parent), "/usr/local/bin", os.defpath]
            ),
            "HOME": str(self.user_home),
            "PAPERCLIP_HOME": str(self.home),
            "DATABASE_URL": POSTGRES and urlsplit(POSTGRES)._replace(path=self.database).geturl(),
            **variables,
        }
        if copy_of:
            shutil.copytree(copy_of.home, self.home)
        if POSTGRES:
            template = f" TEMPLATE {copy_of.database}" if copy_of else ""
            _in_postgres(f"CREATE DATABASE {self.database}{template}")

    def command(self, *arguments, check=True, **variables):
        done = subprocess.run(
            [PAPERCLIP, *map(str, arguments)],
            env=self.env | variables,
            cwd=self.user_home,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert not (check and done.returncode), done.stderr
        return done

    def shell(self, source):
        """Run Python in a Django shell on this server's data, and return what it prints."""
        return self.command("shell", "-v0", "-c", source).stdout.strip()

    def start(self, *arguments):
        self.token = self.token or self.command("token").stdout.strip()
        self.api = Api(httpx.Client(base_url=self.url, timeout=60, trust_env=False), self.token)
        with self.output.open("a") as output:
            self.process = subprocess.Popen(
                [PAPERCLIP, "start", "--port", str(self.port), *arguments],
                env=self.env,
                cwd=self.user_home,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        until(self._is_up, 90)
        return self

    def _is_up(self):
        assert self.process.poll() is None, self.output.read_text()
        with suppress(httpx.TransportError):
            return self.api.send("GET", "/health").is_success

    def login_link(self):
        return self.command("login-link").stdout.strip()

    def processes(self):
        """The launcher and its lasting forks. Runs are detached, and so not among them."""
        launcher, forkers = psutil.Process(self.process.pid), self.forkers()
        return [launcher, *(p for p in launcher.children(recursive=True) if p not in forkers)]

    def forkers(self):
        """These come with a worker's first run, and end by themselves when it does."""
        ours = psutil.Process(self.process.pid).children(recursive=True)
        found = []
        for process in ours:
            with suppress(psutil.Error):
                found += [process] if "runs.engine.forker" in " ".join(process.cmdline()) else []
        return found

    def run_processes(self, run=None):
        """Every process of this server's runs, or of one run, wrappers included."""
        wanted = {"PAPERCLIP_API_URL": self.url} | ({"PAPERCLIP_RUN_ID": run["id"]} if run else {})
        return [
            process
            for process in psutil.process_iter(["environ"])
            if wanted.items() <= (process.info["environ"] or {}).items()
        ]

    def kill(self):
        for process in self.processes():
            with suppress(psutil.Error):
                process.kill()
        self.process.wait()

    def stop(self, number=signal.SIGTERM):
        self.process.send_signal(number)
        return self.process.wait(60)

    def stored_bytes(self):
        """The database's dump, every file in the data folder, and the server's own output."""
        files = [path for path in self.home.rglob("*") if path.is_file()]
        content = self.output.read_bytes()
        for path in files:
            with suppress(FileNotFoundError):
                content += path.read_bytes()
        if POSTGRES:
            content += subprocess.check_output(["pg_dump", self.env["DATABASE_URL"]])
        return content

    def remove(self):
        if self.process and self.process.poll() is None:
            self.kill()
        for process in self.run_processes():
            with suppress(psutil.Error):
                process.kill()
        if POSTGRES:
            _in_postgres(f"DROP DATABASE {self.database} WITH (FORCE)")
        shutil.rmtree(self.home, ignore_errors=True)
