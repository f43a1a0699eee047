"""Files out of a git repository, with no checkout, hooks, prompts or settings of this machine."""

import os
import posixpath
import re
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from urllib.parse import parse_qsl

from django.conf import settings
from django.utils.translation import gettext as _

from agents.packages.files.tree import MAX_FILE_BYTES, BadFile, Entry, Tree, checked, clean_path

TIME_LIMIT_SEC = 60
MAX_DOWNLOAD_BYTES = 300 * 2**20
_ADDRESS = re.compile(r"(https?|git)://[^/@\s]+(/\S*)?|file:///.+", re.IGNORECASE)
_GITHUB_PAGE = re.compile(
    r"(https://github\.com/[^/]+/[^/]+)/(?:tree|blob)/([^/]+)/?(.*?)(?:/?COMPANY\.md)?/?"
)
_PASSED_ON = ("PATH", "https_proxy", "HTTPS_PROXY", "http_proxy", "no_proxy", "NO_PROXY")
_SETTINGS = (
    "core.hooksPath=/dev/null",
    "fetch.unpackLimit=1",  # one pack file, which the limit on file size then bounds
    "http.followRedirects=false",
    "gc.auto=0",
    "maintenance.auto=false",
)


def is_address(text: str) -> bool:
    return bool(re.match(r"[a-z+]+://|[\w.-]+@[\w.-]+:", text, re.IGNORECASE))


def from_git(text: str) -> Tree:
    """`ADDRESS`, `ADDRESS#REF`, `ADDRESS#REF:FOLDER`, or the address of a folder on GitHub."""
    address, _hash, rest = text.strip().partition("#")
    ref, _colon, folder = rest.partition(":")
    if page := _GITHUB_PAGE.fullmatch(address):
        address, ref, folder = page.groups()
    address, _mark, query = address.partition("?")
    asked = dict(parse_qsl(query))  # as upstream's command line sends them
    ref = asked.get("ref", ref)
    folder = asked.get("path") or posixpath.dirname(asked.get("companyPath", "")) or folder
    with fetched(address, ref or "HEAD") as repository:
        return repository.read(repository.listing(folder))


@contextmanager
def fetched(address: str, ref: str) -> Iterator["Repository"]:
    if not (_ADDRESS.fullmatch(address) and address.isprintable()):
        problem = _("Give an https address with no login in it. Zip a private repository instead.")
        raise BadFile(_("Git address"), problem)
    if not re.fullmatch(r"\w[\w./+-]*", ref):
        raise BadFile(ref, _("This is not the name of a branch, tag or commit."))
    with tempfile.TemporaryDirectory(dir=settings.FILE_UPLOAD_TEMP_DIR) as folder:
        repository = Repository(address, Path(folder), time.monotonic() + TIME_LIMIT_SEC)
        repository.run("init", "--bare", "--template=")
        repository.run(
            "fetch", "--depth=1", "--no-tags", "--no-recurse-submodules", "--", address, ref
        )
        yield repository


@dataclass(frozen=True)
class Blob(Entry):
    id: str = ""


@dataclass(frozen=True)
class Repository:
    address: str
    folder: Path
    deadline: float

    def listing(self, folder: str) -> list[Blob]:
        """The files under this folder, by their paths inside it."""
        start = f"{clean_path(folder)}/" if folder.strip("./") else ""
        command = ["--literal-pathspecs", "ls-tree", "-r", "-l", "-z", "FETCH_HEAD", "--"]
        lines = self.run(*command, *filter(None, [start]), most_bytes=MAX_FILE_BYTES)
        blobs = []
        for line in lines.decode(errors="replace").split("\0")[:-1]:
            facts, _tab, path = line.partition("\t")
            mode, kind, name, size = facts.split()
            if kind == "blob":
                read = partial(self.run, "cat-file", "blob", name)
                blobs.append(
                    Blob(path.removeprefix(start), int(size), read, mode != "120000", name)
                )
        return blobs

    def read(self, blobs: list[Blob]) -> Tree:
        """With one process for them all."""
        ids = {blob.path: blob.id for blob in blobs}
        entries = checked(blobs)
        asked = "".join(f"{ids[entry.path]}\n" for entry in entries.values())
        output = self.run("cat-file", "--batch=", stdin=asked.encode())
        tree, position = {}, 0
        for path, entry in entries.items():
            tree[path] = output[position + 1 : position + 1 + entry.size]
            position += entry.size + 2
        return tree

    def run(self, *arguments: str, stdin: bytes = b"", most_bytes: int = 0) -> bytes:
        blocks = (most_bytes or MAX_DOWNLOAD_BYTES) // 512
        options = [word for setting in _SETTINGS for word in ("-c", setting)]
        command = ["/bin/sh", "-c", f'ulimit -c 0; ulimit -f {blocks}; exec git "$@"', "git"]
        output, errors = self.folder / "output", self.folder / "errors"
        with output.open("wb") as out, errors.open("wb") as err:
            process = subprocess.Popen(
                [*command, *options, *arguments],
                stdin=subprocess.PIPE,
                stdout=out,
                stderr=err,
                cwd=self.folder,
                env=self._environment(),
                start_new_session=True,
            )
        try:
            process.communicate(stdin, timeout=max(self.deadline - time.monotonic(), 0))
        except subprocess.TimeoutExpired as error:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            problem = _("The repository did not answer within %(count)s seconds. Try a zip of it.")
            raise BadFile(self.address, problem % {"count": TIME_LIMIT_SEC}) from error
        if process.returncode:
            raise BadFile(self.address, self._cause(errors, blocks * 512))
        return output.read_bytes()

    def _cause(self, errors: Path, most_bytes: int) -> str:
        if any(each.stat().st_size >= most_bytes for each in self.folder.rglob("*")):
            return _("The repository is too large. Zip the package's own folder instead.")
        with errors.open(errors="replace") as file:
            said = "".join(filter(str.isprintable, file.readline(300)))
        return _("Git could not read it (%(cause)s). Check the address.") % {"cause": said}

    def _environment(self) -> dict[str, str]:
        return {name: os.environ[name] for name in _PASSED_ON if name in os.environ} | {
            "HOME": str(self.folder),
            "GIT_DIR": str(self.folder / "repository"),
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_TERMINAL_PROMPT": "0",
            "GIT_ALLOW_PROTOCOL": "https:http:git:file",
        }
