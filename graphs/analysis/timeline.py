"""Which versions of one dataset a run read. docs/concepts/lineage.md gives the rules in words.

Nothing here is stored. An answer follows from the writes alone, so it cannot depend on the order
of their arrival, and a table of appends needs no edge from every load to every later reader.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple
from uuid import UUID

NEVER = datetime.max.replace(tzinfo=UTC)

Partition = Mapping[str, str]
"""Dimensions and their values. With none, it is the whole dataset."""

_WHOLE: Sequence[Partition] = ({},)
_PERHAPS_ANY, _ANY_WITHOUT_INTERVAL = "perhaps any write", "any write without an interval"


class Mode(StrEnum):
    REPLACE = "replace"
    APPEND = "append"
    VIEW = "view"


class Status(StrEnum):
    PUBLISHED = "published"
    UNFINISHED = "unfinished"
    FAILED = "failed"


class Write(NamedTuple):
    id: UUID
    names: tuple[str, ...]
    runs: tuple[str, ...]
    """The run that wrote it, then any others that count as the same piece of work."""
    status: Status
    at: datetime
    """When it became readable."""
    open_until: datetime
    """A stream goes on writing, whatever else does meanwhile."""
    clears_at: datetime
    """It replaces what was there at this time."""
    mode: Mode | None
    """None where nothing says, and a replacement is assumed."""
    partitions: Sequence[Partition] = ()
    interval: tuple[datetime, datetime] | None = None
    streaming: bool = False


class Reading(NamedTuple):
    run: str
    start: datetime
    end: datetime
    version: str = ""
    partitions: Sequence[Partition] = ()
    may_see_own: bool = False
    """A script may write one table, and then read it to write another."""


class Span(NamedTuple):
    """A reading, in positions: writes before `start` were there, and those up to `end` came."""

    start: int
    end: int
    certain: bool


class Life(NamedTuple):
    """The positions of the first write that may have replaced this one, and that surely has."""

    certain: int
    possible: int


class Timeline:
    """A walk meets thousands and asks little of most, so each works out only what is asked."""

    def __init__(self, writes: Iterable[Write]) -> None:
        self.writes = sorted(writes, key=lambda write: (write.at, write.runs[0], write.id))
        self.position = {write.id: index for index, write in enumerate(self.writes)}
        self._times = [write.at for write in self.writes]
        self._replacers = _Replacers(self.writes)
        self._lives: dict[int, list[tuple[Partition, Life]]] = {}

    def seen_by(self, reading: Reading) -> dict[int, bool]:
        """The positions of the writes that it read, each with whether that is certain."""
        seen: dict[int, bool] = {}
        for span in self.spans(reading):
            for index in range(self._oldest_alive[span.start], span.end):
                if (certain := self.sees(reading, span, index)) is not None:
                    seen[index] = certain or seen.get(index, False)
        return seen

    def spans(self, reading: Reading) -> list[Span]:
        if named := self.named_by(reading):
            # Where a name was written twice, the reader most likely met the later write.
            done = [index for index in named if self.writes[index].at <= reading.end] or named[:1]
            return [Span(index + 1, index + 1, index == done[-1]) for index in done]
        start = bisect_right(self._times, reading.start)
        end = bisect_right(self._times, reading.end)
        # What a run reads comes before what it writes, whatever its times say.
        start = min(start, self._written_by.get(reading.run, start))
        return [Span(start, end, not reading.version)]

    def named_by(self, reading: Reading) -> list[int]:
        if not reading.version:
            return []
        named = self._named.get(reading.version, ())
        return [index for index in named if reading.run not in self.writes[index].runs]

    def sees(self, reading: Reading, span: Span, index: int) -> bool | None:
        """True if the reading certainly saw that write, False if possibly, None if not."""
        write = self.writes[index]
        life = self.life(index, reading.partitions)
        if life is None or index >= span.end:
            return None
        if reading.run in write.runs:
            return False if reading.may_see_own and not self.named_by(reading) else None
        if reading.version in write.names and index == span.start - 1:
            return span.certain
        if write.status == Status.UNFINISHED or life.possible < span.start:
            return None
        published = write.status == Status.PUBLISHED
        return span.certain and published and index < span.start <= life.certain

    def life(self, index: int, within: Sequence[Partition] = ()) -> Life | None:
        """How long any of a write lasts within these partitions. None if it has nothing there."""
        parts = self._parts(index)
        if len(parts) == 1 and not within:
            return parts[0][1]
        lives = [
            life
            for written, life in parts
            if any(_overlap(written, read) for read in within or _WHOLE)
        ]
        return Life(*map(max, zip(*lives, strict=True))) if lives else None

    def time(self, index: int) -> datetime:
        return self.writes[index].at if index < len(self.writes) else NEVER

    def _parts(self, index: int) -> list[tuple[Partition, Life]]:
        """Each with its life. That follows from the writes after it, so those are taken first."""
        while index not in self._lives:
            newest = len(self.writes) - len(self._lives) - 1
            write = self.writes[newest]
            parts = write.partitions or _WHOLE
            self._lives[newest] = [(part, self._replacers.life(write, part)) for part in parts]
            self._replacers.add(newest)
        return self._lives[index]

    @cached_property
    def _named(self) -> dict[str, list[int]]:
        named = defaultdict(list)
        for index, write in enumerate(self.writes):
            for name in write.names:
                named[name].append(index)
        return named

    @cached_property
    def _written_by(self) -> dict[str, int]:
        """The position of each run's first."""
        last_first = reversed(list(enumerate(self.writes)))
        return {run: index for index, write in last_first for run in write.runs}

    @cached_property
    def _oldest_alive(self) -> list[int]:
        """At each position."""
        oldest, found = 0, []
        for start in range(len(self.writes) + 1):
            while oldest < start and all(life.possible < start for _, life in self._parts(oldest)):
                oldest += 1
            found.append(oldest)
        return found


def _overlap(a: Partition, b: Partition) -> bool:
    """Unless one dimension tells them apart, they may."""
    return all(b.get(dimension, value) == value for dimension, value in a.items())


class _Replacers:
    """The writes that come after some point, filed under what they replace. Fill it backwards."""

    def __init__(self, writes: Sequence[Write]) -> None:
        self._writes = writes
        self._filed: dict[Hashable, list[int]] = defaultdict(list)
        self._dimensions: set[frozenset[str]] = set()

    def add(self, index: int) -> None:
        for key in self._replaced_by(self._writes[index]):
            self._filed[key].append(index)

    def life(self, write: Write, partition: Partition) -> Life:
        covering = [
            frozenset((dimension, partition[dimension]) for dimension in dimensions)
            for dimensions in self._dimensions
            if dimensions <= partition.keys()
        ]
        surely = self._first(write, [*covering, write.interval or _ANY_WITHOUT_INTERVAL])
        return Life(min(surely, self._first(write, [_PERHAPS_ANY])), surely)

    def _replaced_by(self, write: Write) -> Iterator[Hashable]:
        if write.status != Status.PUBLISHED or write.mode == Mode.APPEND:
            return
        if write.mode is None and write.streaming:
            yield _PERHAPS_ANY  # A stream more likely adds to what is there.
        elif write.mode is None and write.interval:
            yield from (_PERHAPS_ANY, _ANY_WITHOUT_INTERVAL, write.interval)
        else:
            for partition in write.partitions or _WHOLE:
                self._dimensions.add(frozenset(partition))
                yield frozenset(partition.items())

    def _first(self, write: Write, keys: Iterable[Hashable]) -> int:
        first = len(self._writes)
        for key in keys:
            for index in reversed(self._filed.get(key, ())):
                if self._writes[index].clears_at >= write.open_until:
                    first = min(first, index)
                    break
        return first
