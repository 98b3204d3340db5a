"""Writes a table as CSV where no reader could mistake it, and else as JSON Lines."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

Batches = Callable[[], Iterable[Sequence[Sequence[str]]]]
_PLAIN_NAME = re.compile(r"[a-z_][a-z0-9_]*")
_SPECIAL = '";\t|\N{ZERO WIDTH NO-BREAK SPACE}'
_NO_VALUES = re.compile(r"^[\s,]*?$", re.MULTILINE)


def write(folder: Path, stem: str, columns: Sequence[str], key: str, batches: Batches) -> str:
    """Returns the file's name. The server reads plain CSV several times faster."""
    path = folder / f"{stem}.csv"
    if not _csv(path, columns, key, batches):
        path.unlink(missing_ok=True)
        _json_lines(path := folder / f"{stem}.jsonl", columns, batches)
    return path.name


def _csv(path: Path, columns: Sequence[str], key: str, batches: Batches) -> bool:
    if not all(map(_PLAIN_NAME.fullmatch, columns)):
        return False
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(",".join(columns) + "\n")
        for batch in batches():
            text, height = "\n".join(map(",".join, zip(*batch, strict=True))), len(batch[0])
            if (
                (text.count(","), text.count("\n")) != (height * (len(columns) - 1), height - 1)
                or any(character in text for character in _SPECIAL)
                or _NO_VALUES.search(text)
                or (key in text.lower() and _names(key, batch))
            ):
                return False
            file.write(text + "\n")
    return True


def _names(key: str, batch: Sequence[Sequence[str]]) -> bool:
    """A row that spells the name of a key column could pass for the header."""
    return any(cell.strip().lower() == key for cells in batch for cell in set(cells))


def _json_lines(path: Path, columns: Sequence[str], batches: Batches) -> None:
    encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
    with path.open("w", encoding="utf-8", newline="") as file:
        for batch in batches():
            rows = (dict(zip(columns, row, strict=True)) for row in zip(*batch, strict=True))
            file.writelines(encode(row) + "\n" for row in rows)
