"""Folders, zips and the API's inline form, in both directions."""

import base64
import io
import os
import stat
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from django.utils.translation import gettext as _

from agents.packages.files.tree import (
    MAX_FILE_BYTES,
    BadFile,
    Entry,
    Tree,
    as_text,
    checked,
    clean_path,
    is_litter,
    tree_of,
)
from companies.base.api.wire import Json

BLOBS = "blobs/"
# Text packs about five to one. Past both of these figures, a zip was made to fill memory.
BOMB_BYTES, BOMB_RATIO = 16 * 2**20, 100
_UTF8_NAMES, _ENCRYPTED = 0x800, 0x1
_ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError)


def from_path(path: Path) -> Tree:
    with _reading(path):
        if path.is_dir():
            return tree_of(_walk(path))
        if path.name.lower() == "company.md":
            return tree_of(_walk(path.parent))
        status = path.stat()
        checked([Entry(path.name, 0, path.read_bytes, stat.S_ISREG(status.st_mode))])
        with path.open("rb") as file:
            return from_zip(path.name, file, status.st_size)


def file_content(path: Path) -> bytes:
    with _reading(path), path.open("rb") as file:
        return file.read(MAX_FILE_BYTES + 1)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        problem = _("This cannot be read (%(cause)s). Check the path.") % {"cause": error.strerror}
        raise BadFile(str(error.filename or path), problem) from error


def _walk(root: Path) -> Iterator[Entry]:
    folders = [root]
    while folders:
        for child in sorted(folders.pop().iterdir()):
            status = child.lstat()
            if not stat.S_ISDIR(status.st_mode):
                path = child.relative_to(root).as_posix()
                yield Entry(path, status.st_size, child.read_bytes, stat.S_ISREG(status.st_mode))
            elif not is_litter(child.name):
                folders.append(child)


def from_zip(name: str, file: Any, size: int) -> Tree:
    try:
        with zipfile.ZipFile(file) as archive:
            members = [
                each for each in archive.infolist() if not each.filename.endswith(("/", "\\"))
            ]
            entries = checked(_zip_entry(archive, member) for member in members)
            if sum(each.size for each in entries.values()) > max(BOMB_BYTES, BOMB_RATIO * size):
                largest = max(entries, key=lambda path: entries[path].size)
                raise BadFile(largest, _("Too large: this unpacks like a zip bomb. Remove it."))
            return {path: entry.read() for path, entry in entries.items()}
    except _ZIP_FAULTS as error:
        raise BadFile(name, _("This is not a zip file, or it is damaged. Zip it again.")) from error


def _zip_entry(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Entry:
    path = member.filename
    if not member.flag_bits & _UTF8_NAMES:  # macOS writes UTF-8 names without saying so
        path = as_text(path.encode("cp437", "replace")) or path

    def read() -> bytes:
        if member.flag_bits & _ENCRYPTED:
            raise BadFile(path, _("This file has a password. Zip it again without one."))
        # Python unpacks the other methods with no limit on memory.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise BadFile(path, _("This is packed in an unusual way. Zip it again with Deflate."))
        with archive.open(member) as file:
            return file.read(member.file_size + 1)

    is_regular = stat.S_IFMT(member.external_attr >> 16) in (0, stat.S_IFREG)
    return Entry(path, member.file_size, read, is_regular)


def from_inline(files: Json) -> Tree:
    contents = ((path, _inline_content(path, value)) for path, value in files.items())
    return tree_of(Entry(path, len(data), partial(bytes, data)) for path, data in contents)


def _inline_content(path: str, value: Any) -> bytes:
    match value:
        case str():
            return value.encode()
        case {"encoding": "base64", "data": str(data)}:
            try:
                return base64.b64decode("".join(data.split()), validate=True)
            except ValueError as error:
                raise BadFile(path, _("This is not valid base64. Encode it again.")) from error
    raise BadFile(path, _('Send a file as text, or as {"encoding": "base64", "data": …}.'))


def to_inline(tree: Tree) -> Json:
    def value(path: str, content: bytes) -> Any:
        if not path.startswith(BLOBS) and as_text(content) is not None:
            return content.decode()
        data = base64.b64encode(content).decode()
        return {"encoding": "base64", "data": data, "contentType": "application/octet-stream"}

    return {path: value(path, content) for path, content in tree.items()}


def to_zip(tree: Tree, root: str) -> bytes:
    """Large files are stored as they are, so that our own zip is never taken for a bomb."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, content in tree.items():
            method = zipfile.ZIP_DEFLATED if len(content) < 2**14 else zipfile.ZIP_STORED
            archive.writestr(f"{root}/{path}", content, method)
    return buffer.getvalue()


def to_folder(tree: Tree, folder: Path) -> None:
    """Into a new or empty folder only: no file is replaced, and no link there is followed."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if set(os.listdir(folder)) - {".git", ".DS_Store"}:
            raise BadFile(str(folder), _("This folder is not empty. Name a new one."))
        for path, content in tree.items():
            target = folder / clean_path(path)
            target.parent.mkdir(parents=True, exist_ok=True)
            with target.open("xb") as file:
                file.write(content)
    except OSError as error:
        problem = _("This cannot be written (%(cause)s).") % {"cause": error.strerror}
        raise BadFile(str(error.filename or folder), problem) from error
