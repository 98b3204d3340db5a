"""The file: a zip of a manifest and, for each table, a line of JSON for each row."""

import base64
import hashlib
import json
import os
import tempfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date, datetime
from pathlib import Path
from typing import Any, TypedDict
from uuid import UUID
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from lineage_core.errors import BacktrailError, Conflict

FORMAT = 1
_MANIFEST = "backup.json"
# All that zipfile, zlib and json raise over a wrong byte.
_DAMAGE = (BadZipFile, zlib.error, EOFError, KeyError, OSError, RuntimeError, TypeError, ValueError)

Row = Sequence[Any]


class Contents(TypedDict):
    columns: list[str]
    rows: int
    sha256: str
    last_id: int


class Manifest(TypedDict):
    format: int
    release: str
    made_at: str
    migrations: list[str]
    tables: dict[str, Contents]


class Writer:
    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive

    def add(self, table: str, columns: list[str], rows: Iterable[Row], last_id: int) -> Contents:
        digest, count = hashlib.sha256(), 0
        encode = json.JSONEncoder(separators=(",", ":"), default=_as_text).encode
        with self._archive.open(f"{table}.jsonl", "w", force_zip64=True) as member:
            for row in rows:
                line = f"{encode(row)}\n".encode()
                member.write(line)
                digest.update(line)
                count += 1
        return Contents(columns=columns, rows=count, sha256=digest.hexdigest(), last_id=last_id)

    def finish(self, manifest: Manifest) -> None:
        self._archive.writestr(_MANIFEST, json.dumps(manifest, indent=1))


class Reader:
    """Checks the whole file before it gives a row."""

    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive
        self.manifest: Manifest = json.loads(archive.read(_MANIFEST))
        if self.manifest["format"] > FORMAT:
            raise from_a_later_release(self.manifest)
        if Manifest.__required_keys__ - set(self.manifest):
            raise ValueError
        for table, contents in self.manifest["tables"].items():
            with archive.open(f"{table}.jsonl") as member:
                digest = hashlib.file_digest(member, "sha256")  # type: ignore[call-overload]
            if digest.hexdigest() != contents["sha256"]:
                raise ValueError

    def rows(self, table: str) -> Iterator[Row]:
        with self._archive.open(f"{table}.jsonl") as member:
            yield from map(json.loads, member)


@contextmanager
def writing(path: Path) -> Iterator[Writer]:
    """The file is its user's alone, and takes its name once it is whole and on the disk."""
    try:
        if path.exists():
            raise Conflict(f"{path} exists already. Give the backup a new name.")
        handle, draft = tempfile.mkstemp(".partial", f"{path.name}.", path.parent)
        try:
            with os.fdopen(handle, "wb") as file:
                with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=3) as archive:
                    yield Writer(archive)
                file.flush()
                os.fsync(handle)
            Path(draft).rename(path)
            _sync(path.parent)
        finally:
            Path(draft).unlink(missing_ok=True)
    except OSError as error:
        raise BacktrailError(f"Cannot write {path}: {error.strerror}.") from None


@contextmanager
def reading(path: Path) -> Iterator[Reader]:
    try:
        file = path.open("rb")
    except OSError as error:
        raise BacktrailError(f"Cannot read {path}: {error.strerror}.") from None
    with file:
        try:
            reader = Reader(ZipFile(file))
        except _DAMAGE:
            raise BacktrailError(
                f"{path} is damaged, cut short, or was not made by `backtrail backup`."
            ) from None
        yield reader


def from_a_later_release(manifest: Manifest) -> Conflict:
    return Conflict(
        f"This backup was made by a later release of Backtrail, {manifest['release']}. "
        "Restore it with that release or a newer one."
    )


def _as_text(value: object) -> str:
    """As SQLite stores it, which PostgreSQL reads too. Both give their times in UTC."""
    match value:
        case bytes():
            return base64.b64encode(value).decode()
        case datetime():
            return str(value.replace(tzinfo=None))
        case date():
            return str(value)
        case UUID():
            return value.hex
    raise TypeError(f"A backup has no form for a {type(value).__name__}.")


def _sync(folder: Path) -> None:
    if os.name == "posix":
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)
