"""Tables of canonical text, kept on disk until the run ends."""

import marshal
import os
import tempfile
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import IO

from backtrail._record import cells
from backtrail._record.frames import BATCH, Batch, Frame

Row = tuple[str, ...]
ROWS_PER_FILE = 50_000_000  # The server refuses more.


class TooMany(Exception):
    def __init__(self, limit: int) -> None:
        super().__init__(f"more than {limit:,}")


@dataclass(frozen=True)
class Table:
    columns: tuple[str, ...]
    height: int = 0
    spool: "Spool | None" = None
    extents: tuple[tuple[int, int], ...] = ()

    def batches(self) -> Iterator[list[list[str]]]:
        if self.spool:
            yield from (self.spool.read(*extent) for extent in self.extents)

    def select(self, columns: Sequence[str]) -> Iterator[Row]:
        """A column that the table lacks is null."""
        for batch in self.batches():
            named, height = dict(zip(self.columns, batch, strict=True)), len(batch[0])
            picked = [named.get(column) or [""] * height for column in columns]
            yield from zip(*picked, strict=True) if picked else [()] * height

    def lacks(self, columns: Iterable[str]) -> list[str]:
        """An empty list of dicts names no column, and is not wrong."""
        return [column for column in columns if self.height and column not in self.columns]


class Spool:
    """One file with no name: it holds private cells in clear, and no crash leaves it behind."""

    def __init__(self) -> None:
        self._lock = threading.Lock()  # A pipeline may record from several threads.

    @cached_property
    def _file(self) -> IO[bytes]:
        return tempfile.TemporaryFile()

    def close(self) -> None:
        with suppress(OSError):  # On a full disk, what is still buffered has nowhere to go.
            self._file.close()

    def frame(self, frame: Frame, limit: int = ROWS_PER_FILE) -> Table:
        spelled = ([cells.texts(column) for column in batch] for batch in frame.batches)
        return self._write(column_names(frame.columns), spelled, limit)

    def rows(self, columns: Sequence[str], rows: Iterable[Row]) -> Table:
        """For cells that are canonical already."""
        return self._write(tuple(columns), in_batches(rows), ROWS_PER_FILE)

    def read(self, start: int, size: int) -> list[list[str]]:
        with self._lock:
            self._file.seek(start)
            data = self._file.read(size)
        return list(map(list, marshal.loads(data)))

    def _write(self, columns: tuple[str, ...], batches: Iterable[Batch], limit: int) -> Table:
        extents, height = [], 0
        for batch in (batch for batch in batches if batch and batch[0]):
            if (height := height + len(batch[0])) > limit:
                raise TooMany(limit)
            data = marshal.dumps(batch)  # type: ignore[arg-type]
            with self._lock:
                extents.append((self._file.seek(0, os.SEEK_END), self._file.write(data)))
        return Table(columns, height, self, tuple(extents))


def in_batches(rows: Iterable[Sequence[object]]) -> Iterator[Batch]:
    rows = iter(rows)
    while batch := list(islice(rows, BATCH)):
        yield list(zip(*batch, strict=True))


def column_names(spellings: Iterable[object]) -> tuple[str, ...]:
    """A join may give two columns one name, which the server would refuse."""
    names: dict[str, None] = {}
    for number, spelling in enumerate(spellings, 1):
        name = cells.column_name(spelling) or f"column {number}"
        while name in names:
            name += f"#{number}"
        names[name] = None
    return tuple(names)
