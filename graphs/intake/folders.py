"""A run folder's files, whether it is a directory or a zip."""

import posixpath
import stat
import unicodedata
import zipfile
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from graphs.intake.errors import BadFile, over_limit
from graphs.intake.tables.room import check_room
from lineage_core import limits
from lineage_core.errors import BacktrailError

MANIFEST = "run.json"
_UTF8_NAME = 0x800
_BROKEN_ZIP = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OverflowError)
# zipfile inflates the other methods without bound, whatever size an entry states.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_LISTING_BYTES = limits.FILES_PER_FOLDER * (limits.PATH_LENGTH + 128)


class Folder(ABC):
    _bytes_read = 0

    def read(self, name: str, limit: int = limits.FILE_BYTES) -> bytes:
        path = posixpath.normpath(name.replace("\\", "/"))
        if path.startswith("/") or path.split("/")[0] == "..":
            raise BadFile(name, "it lies outside the run folder.")
        try:
            size, file = self._open(path)
            with file:
                if size > limit:
                    raise over_limit(name, limit // limits.MB, "MB")
                self._bytes_read += size
                if self._bytes_read > limits.FOLDER_BYTES:
                    raise over_limit(name, limits.FOLDER_BYTES // limits.GB, "GB in a run")
                check_room(name, limit, size=size)
                return file.read(size)
        except FileNotFoundError:
            raise BadFile(name, "the run folder has no such file.") from None
        except (OSError, *_BROKEN_ZIP) as error:
            reason = getattr(error, "strerror", None) or error
            raise BadFile(name, f"it cannot be read ({reason}).") from None

    @abstractmethod
    def _open(self, path: str) -> tuple[int, IO[bytes]]: ...


class Directory(Folder):
    def __init__(self, root: Path) -> None:
        self._root = root.resolve()

    def _open(self, path: str) -> tuple[int, IO[bytes]]:
        file = self._root / path
        if not file.exists():
            alike = (f for f in file.parent.iterdir() if _loosely(f.name) == _loosely(file.name))
            file = next(alike, file)
        if not file.resolve().is_relative_to(self._root):
            raise BadFile(path, "it links to a place outside the run folder.")
        if not file.is_file():
            raise FileNotFoundError(path)
        return file.stat().st_size, file.open("rb")


class Zip(Folder):
    """Nothing is extracted, so no path in the archive ever reaches the disk."""

    def __init__(self, file: IO[bytes], name: str = "The upload") -> None:
        try:
            if _listing_size(file) > _LISTING_BYTES:
                raise over_limit(name, limits.FILES_PER_FOLDER, "files")
            self._zip = zipfile.ZipFile(file)
        except (OSError, *_BROKEN_ZIP):
            raise BacktrailError(f"{name} is not a zip file, or is cut short.") from None
        _check_entries(name, self._zip.infolist())
        entries = {_entry_name(entry): entry for entry in self._zip.infolist()}
        self._entries = {_loosely(path): entry for path, entry in entries.items()} | entries
        roots = [posixpath.dirname(p) for p in entries if _loosely(p).split("/")[-1] == MANIFEST]
        if "" not in roots and len(roots) != 1:
            raise BacktrailError(
                f"{name} holds {len(roots) or 'no'} {MANIFEST}{' files' if roots else ''}. "
                "Zip one run folder at a time."
            )
        self._root = min(roots)

    def _open(self, path: str) -> tuple[int, IO[bytes]]:
        path = posixpath.join(self._root, path)
        entry = self._entries.get(path) or self._entries.get(_loosely(path))
        if entry is None:
            raise FileNotFoundError(path)
        if entry.compress_type not in _METHODS:
            raise BadFile(path, "it is not compressed with deflate. Zip it again with that method.")
        if stat.S_ISLNK(entry.external_attr >> 16):
            raise BadFile(path, "it is a symbolic link. Zip the file itself.")
        return entry.file_size, self._zip.open(entry)


@contextmanager
def open_folder(path: Path) -> Iterator[Folder]:
    if path.is_dir():
        yield Directory(path)
    elif path.is_file() and _loosely(path.name) == MANIFEST:
        yield Directory(path.parent)
    else:
        try:
            file = path.open("rb")
        except OSError as error:
            raise BacktrailError(f"It cannot be opened ({error.strerror}).") from None
        with file:
            yield Zip(file, path.name)


def _listing_size(file: IO[bytes]) -> int:
    """zipfile makes an object of every entry before it can be asked how many there are."""
    end = zipfile._EndRecData(file)  # type: ignore[attr-defined]
    return int(end[zipfile._ECD_SIZE]) if end else 0  # type: ignore[attr-defined]


def _check_entries(name: str, entries: list[zipfile.ZipInfo]) -> None:
    if len(entries) > limits.FILES_PER_FOLDER:
        raise over_limit(name, limits.FILES_PER_FOLDER, "files")
    if any(len(entry.filename) > limits.PATH_LENGTH for entry in entries):
        raise over_limit(name, limits.PATH_LENGTH, "characters in a path")
    if sum(entry.file_size for entry in entries) > limits.FOLDER_BYTES:
        raise over_limit(name, limits.FOLDER_BYTES // limits.GB, "GB, once inflated")


def _entry_name(entry: zipfile.ZipInfo) -> str:
    name = entry.filename
    if not entry.flag_bits & _UTF8_NAME:  # Many tools write UTF-8 and do not say so.
        try:
            name = name.encode("cp437").decode()
        except UnicodeError:
            name = entry.filename
    return posixpath.normpath(name.replace("\\", "/"))


def _loosely(name: str) -> str:
    """Windows and macOS find a file whatever its letter case or the form of its accents."""
    return unicodedata.normalize("NFC", name).casefold()
