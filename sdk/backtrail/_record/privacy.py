"""Which columns leave the machine only as keyed hashes, and which do not leave it at all."""

import hmac
import logging
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

from backtrail._columns.graph import INDIRECT
from backtrail._errors import BacktrailError
from backtrail._reach import reach
from backtrail._record.relations import columns_of
from backtrail._record.stages import STAND_IN, Stage
from backtrail._text import plain

KEY_LENGTH = 16  # With a short key, anyone could hash every likely cell under every key.
Place = tuple[str, str]
"""A stage and its column."""

logger = logging.getLogger("backtrail")


def hash_key(given: str | None = None) -> bytes:
    key = (os.environ.get("BACKTRAIL_HASH_KEY", "") if given is None else given).strip()
    if len(key) < KEY_LENGTH:
        raise BacktrailError(
            f"Private columns need a secret of at least {KEY_LENGTH} characters in "
            "BACKTRAIL_HASH_KEY. Keep it the same from run to run."
        )
    return key.encode(errors="surrogateescape")


def digest(key: bytes, cell: str) -> str:
    """Of canonical text. The letter in front keeps the server from reading it as a number."""
    return cell and "h" + hmac.digest(key, cell.encode(), "sha256")[:16].hex()


@dataclass(frozen=True)
class Hidden:
    hashed: frozenset[Place] = frozenset()
    omitted: frozenset[Place] = frozenset()

    def __contains__(self, place: Place) -> bool:
        return place in self.hashed or place in self.omitted


@dataclass(frozen=True)
class Privacy:
    hashed: Sequence[str] = ()
    omit: Sequence[str] = ()
    key: bytes = field(default=b"", repr=False)

    @classmethod
    def of(cls, hashed: str | Iterable[str], omit: str | Iterable[str], key: str | None) -> Self:
        """Leaving out needs the secret too: the column may turn out to be part of a key."""
        hashed, omit = columns_of(hashed), columns_of(omit)
        return cls(hashed, omit, hash_key(key)) if hashed or omit else cls()

    def __bool__(self) -> bool:
        return bool(self.key)

    def hidden(self, stages: Sequence[Stage]) -> Hidden:
        if not self:
            return Hidden()
        flows = _Flows([stage for stage in stages if not stage.part_of])
        omitted, hashed = flows.reach(self.omit), flows.reach(self.hashed)
        hashed |= flows.unknowable(omitted | hashed)
        # An intermediate is keyed by values from anywhere in its query.
        hashed |= {(s.name, column) for s in stages if s.part_of for column in s.rows.columns}
        keys = {(stage.name, column) for stage in stages for column in stage.key}
        return Hidden(frozenset(hashed - omitted | omitted & keys), frozenset(omitted - keys))


class _Flows:
    """Where a column's cells travel under other names."""

    def __init__(self, stages: Sequence[Stage]) -> None:
        self._stages = {stage.name: stage for stage in stages}
        self._places = {
            (stage.name, column)
            for stage in stages
            for column in (*stage.key, *stage.rows.columns)
            if column != STAND_IN
        }
        self._down: dict[Place, set[Place]] = defaultdict(set)
        self._up: dict[Place, set[Place]] = defaultdict(set)
        for stage in stages:
            self._places |= {(origin.stage, origin.column) for origin in stage.origins}
            for made in (made for made in stage.derivation if made.reveals):
                for origin in (origin for origin in made.inputs if origin.kind not in INDIRECT):
                    self._add((origin.stage, origin.column), (stage.name, made.column))
            underived = set(stage.rows.columns) - {made.column for made in stage.derivation}
            for edge in stage.inputs:
                namesakes = [(c, c) for c in underived if (edge.stage, c) in self._places]
                for ours, theirs in (*edge.equal, *namesakes):
                    self._add((edge.stage, theirs), (stage.name, ours))
                    self._add((stage.name, ours), (edge.stage, theirs))

    def reach(self, patterns: Sequence[str]) -> set[Place]:
        """The columns so named, those that they are made from, and all that is made of either."""
        named: set[Place] = set()
        for pattern in patterns:
            matches = re.compile(".*".join(map(re.escape, pattern.split("*"))), re.S).fullmatch
            found = {place for place in self._places if matches(place[1])}
            if not found:
                logger.warning("No column is named %s, so it hides nothing.", plain(pattern))
            named |= found
        return _closure(_closure(named, self._up), self._down)

    def unknowable(self, private: set[Place]) -> set[Place]:
        """A query that was not understood may hold a private column under any new name."""
        found: set[Place] = set()
        pending = [stage for stage in self._stages.values() if stage.is_opaque]
        while stage := next((s for s in pending if self._reads(s, private | found)), None):
            pending.remove(stage)
            parents = {edge.stage for edge in stage.inputs}
            clear = {column for name, column in self._places if name in parents}
            clear -= {column for name, column in private | found if name in parents}
            new = {
                place for place in self._places if place[0] == stage.name and place[1] not in clear
            }
            found |= _closure(new, self._down)
            logger.warning(
                "%s may hold private cells under other names, so its new columns are hashed.",
                plain(stage.name),
            )
        return found

    def _reads(self, stage: Stage, private: set[Place]) -> bool:
        """An input that is not recorded may hold anything."""
        parents = {edge.stage for edge in stage.inputs}
        unseen = any(n not in self._stages or self._stages[n].key == (STAND_IN,) for n in parents)
        return unseen or any(name in parents for name, _ in private)

    def _add(self, source: Place, target: Place) -> None:
        self._down[source].add(target)
        self._up[target].add(source)


def _closure(start: set[Place], steps: Mapping[Place, set[Place]]) -> set[Place]:
    return set(reach(start, lambda place: steps.get(place, ())))
