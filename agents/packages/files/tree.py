"""A package's files by path, checked alike wherever they come from."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import PurePosixPath
from unicodedata import normalize

from django.utils.translation import gettext as _

from companies.base.errors import AgainstRule

Tree = dict[str, bytes]

MAX_FILES = 30_000  # their ids fit in one statement of any SQLite
MAX_FILE_BYTES = 32 * 2**20
MAX_BYTES = 256 * 2**20
MAX_PATH_BYTES = 600
MAX_NAME_BYTES = 255
_LITTER = {".git", "__macosx", ".ds_store", "thumbs.db", "desktop.ini", "node_modules"}


class BadFile(AgainstRule):
    code = "bad_package"

    def __init__(self, path: str, problem: str, *, code: str = "") -> None:
        shown = "".join(each if each.isprintable() else "?" for each in path[:200])
        super().__init__(f"{shown}: {problem}", code=code)


@dataclass(frozen=True)
class Entry:
    path: str
    size: int
    read: Callable[[], bytes]
    is_regular: bool = True


def is_litter(name: str) -> bool:
    """What file managers and tools leave in a folder."""
    return name.lower().rstrip(". ") in _LITTER or name.startswith("._")


def folded(path: str) -> str:
    return normalize("NFC", path).casefold()


def clean_path(path: str) -> str:
    parts = [part for part in path.replace("\\", "/").split("/") if part not in ("", ".")]
    if not parts or ".." in parts or path[0] in "/\\" or path[1:3] in (":/", ":\\"):
        raise BadFile(path, _("This path leads out of the package. Remove the file."))
    if (
        not path.isprintable()
        or len(path.encode()) > MAX_PATH_BYTES
        or any(len(part.encode()) > MAX_NAME_BYTES for part in parts)
    ):
        raise BadFile(path, _("This name is too long or has control characters. Rename the file."))
    return normalize("NFC", "/".join(parts))


def checked(entries: Iterable[Entry]) -> dict[str, Entry]:
    """The entries that belong to the package. Nothing is read until all have passed."""
    found: dict[str, Entry] = {}
    names: set[str] = set()
    total = 0
    for entry in entries:
        path = clean_path(entry.path)
        if any(map(is_litter, path.split("/"))):
            continue
        if not entry.is_regular:
            raise BadFile(path, _("This is a symbolic link or a device. Use an ordinary file."))
        if folded(path) in names:
            raise BadFile(path, _("Another file has this name, apart from case. Remove one."))
        total += entry.size
        check_size(path, entry.size, total, len(found) + 1)
        found[path] = entry
        names.add(folded(path))
    for path in found:
        if any(str(folder) in names for folder in PurePosixPath(folded(path)).parents):
            raise BadFile(path, _("A file has the same name as this one's folder. Remove one."))
    return found


def check_size(path: str, size: int, total: int, count: int) -> None:
    if size > MAX_FILE_BYTES or total > MAX_BYTES or count > MAX_FILES:
        limits = {"count": MAX_FILES, "each": MAX_FILE_BYTES // 2**20, "all": MAX_BYTES // 2**20}
        problem = _(
            "Too large. A package holds up to %(count)s files, of %(each)s MiB each and "
            "%(all)s MiB in all."
        )
        raise BadFile(path, problem % limits)


def tree_of(entries: Iterable[Entry]) -> Tree:
    return {path: entry.read() for path, entry in checked(entries).items()}


def unix_text(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def as_text(content: bytes) -> str | None:
    """The UTF-8 text with Unix line ends, or None if it is something else."""
    try:
        return None if b"\0" in content else unix_text(content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        return None


def text_of(path: str, content: bytes) -> str:
    if (text := as_text(content)) is None:
        raise BadFile(path, _("This is not UTF-8 text. Save it again with the encoding UTF-8."))
    return text
