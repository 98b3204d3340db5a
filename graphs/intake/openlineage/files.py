"""Files of events, as the clients' file transports and people's scripts write them."""

import codecs
import json
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from graphs.intake.errors import BadFile, over_limit
from graphs.intake.folders import MANIFEST
from graphs.intake.openlineage.receive import receive, rejection
from graphs.intake.text import decode
from graphs.services.events import rejections_store
from lineage_core import limits, memory
from lineage_core.bodies import inflate
from lineage_core.errors import BacktrailError
from lineage_core.progress import Progress, unwatched
from lineage_core.wording import count

_STORED_AT_ONCE = 500
_MEMORY_PER_BYTE = 8
_SUFFIXES = {".json", ".jsonl", ".ndjson"}
_BETWEEN_EVENTS = re.compile(r"[\s,\[\]\ufeff]*")
_STRAY = re.compile("[\udc80-\udcff]")
_DECODER = json.JSONDecoder(strict=False)


@dataclass
class FileReceipt:
    taken: int = 0
    new: int = 0
    problems: list[BacktrailError] = field(default_factory=list)


def event_files(path: Path) -> list[Path]:
    """The files of events at this path; none if it is, or may be meant as, a run folder."""
    if path.is_dir():
        files = sorted(file for file in path.iterdir() if file.is_file())
        if any(file.name.lower() == MANIFEST for file in files):
            return []
        return [file for file in files if _SUFFIXES & {s.lower() for s in file.suffixes}]
    if not path.is_file() or path.name.lower() == MANIFEST or path.suffix.lower() == ".zip":
        return []
    with path.open("rb") as file:
        return [] if file.read(2) == b"PK" else [path]


def import_events(path: Path, *, sender: str, progress: Progress = unwatched) -> FileReceipt:
    """Takes the usable events, and names the line of each other."""
    text, total = _text(path), FileReceipt()
    lines, documents = list[int](), list[object]()

    def store() -> None:
        receipt = receive(documents, sender=sender)
        total.taken += receipt.received - len(receipt.refused)
        total.new += receipt.new
        for index, error in receipt.refused.items():
            total.problems.append(BadFile(path.name, error.message, line=lines[index]))
        del lines[:], documents[:]

    for line, end, document in _documents(text):
        if isinstance(document, _Broken):
            total.problems.append(BadFile(path.name, document.problem, line=line))
            excerpt = document.text.encode(errors="replace")
            rejections_store([rejection(total.problems[-1], excerpt, sender)])
        else:
            lines.append(line)
            documents.append(document)
        if len(documents) == _STORED_AT_ONCE:
            progress(f"Reading {path.name}", end / len(text))
            store()
        if len(total.problems) >= limits.REJECTIONS_KEPT:
            total.problems.append(BadFile(path.name, "too much is wrong; the rest is unread."))
            break
    store()
    if not total.taken and not total.problems:
        raise BadFile(path.name, "it holds no events.")
    return total


@dataclass(frozen=True)
class _Broken:
    problem: str
    text: str


def _documents(text: str) -> Iterator[tuple[int, int, object]]:
    """Each with its line and its end. They may be a line each, indented, or in an array."""
    line, counted, end = 1, 0, 0
    while (between := _BETWEEN_EVENTS.match(text, end)) and (start := between.end()) < len(text):
        line, counted = line + text.count("\n", counted, start), start
        try:
            document, end = _DECODER.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            indent = text[text.rfind("\n", 0, start) + 1 : start]
            following = text.find(f"\n{indent if indent.isspace() else ''}{{", start)
            end = following if following > 0 else len(text)
            reason = getattr(error, "msg", "too large or too deeply nested")
            unread = text.count('"eventTime"', start, end) - 1
            also = f" The {count(unread, 'event')} after it went unread." if unread > 0 else ""
            document = _Broken(f"this is not JSON ({reason}).{also}", text[start:end])
        yield line, end, document


def _text(path: Path) -> str:
    """Names are identities, so one stray byte must not have all of them read as Windows-1252."""
    data = _read(path)
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or b"\0" in data[:4]:
        return decode(path.name, data)
    text = data.decode("utf-8-sig", "surrogateescape").replace("\r\n", "\n").replace("\r", "\n")
    return _STRAY.sub(lambda byte: bytes([ord(byte[0]) & 0xFF]).decode("cp1252", "replace"), text)


def _read(path: Path) -> bytes:
    most = min(limits.EVENT_FILE_BYTES, memory.allowed() // _MEMORY_PER_BYTE)
    try:
        _check_size(path, path.stat().st_size)
        with path.open("rb") as file:
            data = inflate(file, most) if file.peek(2).startswith(b"\x1f\x8b") else file.read()
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise BadFile(path.name, f"it cannot be read ({reason}).") from None
    _check_size(path, len(data))
    return data


def _check_size(path: Path, size: int) -> None:
    if size > limits.EVENT_FILE_BYTES:
        raise over_limit(path.name, limits.EVENT_FILE_BYTES // limits.MB, "MB")
    memory.require(path.name, _MEMORY_PER_BYTE * size)
