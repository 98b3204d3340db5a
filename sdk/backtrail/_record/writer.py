"""Turns stages into the files of a run folder. Only here do cells leave the spool."""

import hashlib
import json
import logging
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from backtrail._record import files
from backtrail._record.lineage import Lineage, filled
from backtrail._record.privacy import Hidden, Privacy, digest
from backtrail._record.reports import REASON, kept
from backtrail._record.stages import Edge, Stage, link_columns
from backtrail._record.tables import Spool, Table
from backtrail._text import plain

MANIFEST = "run.json"
OUR_FILES = re.compile(r"[0-9]{3,}-[\w-]*\.(rows|from-[0-9]{3,})\.(csv|jsonl)")
KEY_BYTES, MANIFEST_BYTES = 4_096, 4 * 2**20  # The server refuses more.
COLUMN_EDGES = 1_000_000  # Likewise.
Entry = dict[str, Any]
Rule = Callable[[Sequence[str]], Sequence[str]]

logger = logging.getLogger("backtrail")


class Writer:
    def __init__(
        self, folder: Path, stages: Sequence[Stage], privacy: Privacy, hidden: Hidden
    ) -> None:
        self._folder, self._privacy, self._hidden = folder, privacy, hidden
        self._stages = {stage.name: stage for stage in stages}
        self._numbers = {name: f"{number:03}" for number, name in enumerate(self._stages, 1)}

    def write(self, run: Mapping[str, Any]) -> None:
        # The cells are canonical, and a hash of one would not survive the server's respelling it.
        manifest = {"format": 1, **run, "dates": "text", "decimal": "text"}
        if self._hidden.hashed:
            key_id = digest(self._privacy.key, "\0")[1:9]
            manifest["parameters"] = {**run.get("parameters", {}), "hash_key_id": key_id}
        lineage = Lineage(self._stages, self._privacy, self._hidden, run.get("interval", {}))
        entries = [self._stage(stage, lineage) for stage in self._stages.values()]
        head = json.dumps(manifest, indent=2, default=str).removesuffix("\n}")
        _fit(entries, MANIFEST_BYTES - len(head) - 32)
        stages = ",\n".join(map(json.dumps, entries))
        (self._folder / MANIFEST).write_text(f'{head},\n  "stages": [\n{stages}\n]}}\n')

    def exceptions(self, table: Table, spool: Spool) -> str:
        """With private columns, any cell may quote one, so only the stages' own columns leave."""
        rules: dict[str, Rule] = dict.fromkeys([*table.columns, REASON], list)
        if self._privacy:
            staged = {column for stage in self._stages.values() for column in stage.rows.columns}
            staged -= {column for _, column in self._hidden.omitted}
            hashed = {column for _, column in self._hidden.hashed}
            hashing = partial(_hashed, self._privacy.key)
            rules = {c: hashing if c in hashed else list for c in table.columns if c in staged}
            rules[REASON] = lambda cells: ["withheld"] * len(cells)
        rows = spool.rows(list(rules), kept(table, list(rules)))
        return self._file("000-exceptions.rows", rows, rules, REASON)

    def _stage(self, stage: Stage, lineage: Lineage) -> dict[str, Any]:
        stem = f"{self._numbers[stage.name]}-{re.sub(r'[^A-Za-z0-9_]+', '-', stage.name)[:60]}"
        columns = [*stage.rows.columns, *(c for c in stage.key if c not in stage.rows.columns)]
        rules = {
            column: self._rule(stage, column)
            for column in columns
            if (stage.name, column) not in self._hidden.omitted
        }
        entry = {
            "name": stage.name,
            "key": stage.key,
            "rows": self._file(f"{stem}.rows", stage.rows, rules, stage.key[0]),
            **self._fields(stage),
            "part_of": stage.part_of,
            "inputs": [self._input(stem, stage, edge) for edge in stage.inputs],
            **lineage.of(stage),
        }
        return filled(entry)

    def _fields(self, stage: Stage) -> dict[str, Any]:
        """A hash is no number and no period, and a control would give either away."""
        fields, controls = dict(stage.fields), stage.fields.get("controls", [])
        if (stage.name, fields.get("value", "")) in self._hidden:
            fields |= {"value": None, "tolerance": None}
            controls = [{**c, "total": None} for c in controls if "rows" in c]
        if (stage.name, fields.get("period", "")) in self._hidden:
            fields["period"] = None
            controls = [control for control in controls if "period" not in control]
        ignore = [
            c for c in fields.get("ignore", []) if (stage.name, c) not in self._hidden.omitted
        ]
        return fields | {"controls": controls, "ignore": ignore}

    def _input(self, stem: str, stage: Stage, edge: Edge) -> dict[str, str]:
        entry, parent = {"stage": edge.stage}, self._stages[edge.stage]
        if edge.links is not None:
            rules = [self._rule(side, column) for side in (stage, parent) for column in side.key]
            named = dict(zip(link_columns(stage.key, parent.key), rules, strict=True))
            stem = f"{stem}.from-{self._numbers[parent.name]}"
            entry["links"] = self._file(stem, edge.links, named, next(iter(named)))
            entry["precision"] = edge.precision
        if edge.reason:
            entry["reason"] = plain(f"{edge.reason} {'' if self._privacy else edge.detail}")
        return entry

    def _rule(self, stage: Stage, column: str) -> Rule:
        """A key column's rule serves its rows and every link to them, so the two still meet."""
        if (stage.name, column) in self._hidden.hashed:
            return partial(_hashed, self._privacy.key)
        if column in stage.key:
            return partial(_shortened, KEY_BYTES // len(stage.key) - 1)
        return list

    def _file(self, stem: str, table: Table, rules: Mapping[str, Rule], key: str) -> str:
        def batches() -> Iterator[list[Sequence[str]]]:
            for batch in table.batches():
                named, nulls = dict(zip(table.columns, batch, strict=True)), [""] * len(batch[0])
                yield [rule(named.get(column, nulls)) for column, rule in rules.items()]

        return files.write(self._folder, stem, list(rules), key, batches)


def _fit(entries: Sequence[Entry], room: int) -> None:
    """A run can do without its SQL, and then without column lineage."""
    lineage = ("derivation", "picked_by")
    _drop(entries, lineage, _edges, COLUMN_EDGES)
    for fields in (("sql",), lineage):
        _drop(entries, fields, lambda entry: len(json.dumps(entry)) + 2, room)


def _drop(
    entries: Sequence[Entry], fields: Sequence[str], size: Callable[[Entry], int], room: int
) -> None:
    """From the stage where it saves most, until the rest fit."""
    if (excess := sum(map(size, entries)) - room) <= 0:
        return
    savings = [size(e) - size({f: e[f] for f in e if f not in fields}) for e in entries]
    for saved, entry in sorted(zip(savings, entries, strict=True), key=lambda each: -each[0]):
        if excess > 0 and saved:
            excess -= saved
            for field in fields:
                entry.pop(field, None)
            logger.warning("run.json has no room for the %s of %s.", fields[0], entry["name"])


def _edges(entry: Entry) -> int:
    pickers = len(entry.get("picked_by", ()))
    return sum(len(made.get("inputs", ())) + pickers for made in entry.get("derivation", ()))


def _hashed(key: bytes, cells: Sequence[str]) -> Sequence[str]:
    digests = {cell: digest(key, cell) for cell in set(cells)}
    return [digests[cell] for cell in cells]


def _shortened(limit: int, cells: Sequence[str]) -> Sequence[str]:
    if max(map(len, cells)) * 4 <= limit:
        return cells
    return [
        cell
        if len(data := cell.encode()) <= limit
        else f"sha256:{hashlib.sha256(data).hexdigest()}"
        for cell in cells
    ]
