"""The data folder, and the files that settings are read from."""

import base64
import os
import secrets
import socket
import tempfile
from functools import cache
from pathlib import Path

import environ
import platformdirs
from django.core.exceptions import ImproperlyConfigured

CODE = Path(__file__).resolve().parent.parent
FOLDERS = ("keys", "spools", "tmp", "files")


@cache
def env_files() -> list[Path]:
    """Read the checkout's `.env`, once. A variable that is already set wins.

    A `.env` in the current folder is not read: it could be some other project's, or an agent's.
    """
    if (CODE / ".env").is_file():
        environ.Env.read_env(CODE / ".env")
    return [CODE / ".env", Path(".env").absolute()]


def location() -> Path:
    env_files()
    named = os.environ.get("PAPERCLIP_HOME") or platformdirs.user_data_dir("paperclip")
    return Path(named).expanduser().resolve()


def read(name: str) -> str:
    try:
        return (location() / name).read_text(encoding="utf-8").strip()
    except OSError:
        return ""


def prepare() -> None:
    """Make whatever is missing of the data folder. Only its owner can read what is put there."""
    os.umask(0o077)
    home = location()
    try:
        for name in FOLDERS:
            (home / name).mkdir(parents=True, exist_ok=True)
        home.chmod(0o700)
        _create_once(home / "keys" / "signing", secrets.token_urlsafe(48))
        _create_once(home / "keys" / "vault", base64.urlsafe_b64encode(os.urandom(32)).decode())
        _create_once(home / "host", f"{socket.gethostname()}-{secrets.token_hex(3)}")
        if not os.access(home, os.W_OK):
            raise PermissionError(0, "Permission denied")
    except OSError as error:
        raise ImproperlyConfigured(
            f"The data folder {home} cannot be written ({error.strerror}): "
            "fix its permissions, or set PAPERCLIP_HOME to another folder."
        ) from error


def _create_once(path: Path, text: str) -> None:
    """Whole or not at all, even when two commands start together or the power fails."""
    if path.exists():
        return
    with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
        draft.write(text + "\n")
        draft.flush()
        os.fsync(draft.fileno())
        try:
            os.link(draft.name, path)
        except FileExistsError:
            return
