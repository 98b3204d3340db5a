"""A stage's column lineage and SQL, as they may be written to `run.json`."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from backtrail._columns.expressions import shortened, undated
from backtrail._record.privacy import Hidden, Privacy, digest
from backtrail._record.stages import Derivation, Origin, Stage

SQL_LENGTH = 100_000
_UNFIT = re.compile(r"[\0\ud800-\udfff]")
# Where dialects disagree on the end of a string or a comment, all the rest is taken for it.
_LITERAL = re.compile(
    r"""(?P<name>"\w+"(?=\.)|(?<=\.)"\w+")|'(?:[^'\\]|'')*'|"[^"\\]*"|--[^\n]*"""
    r"""|/\*(?:(?!/\*).)*?\*/|(?:['"]|/\*|\$\w*\$).*|\b\d[\w.]*""",
    re.S,
)


def filled(entry: Mapping[str, Any]) -> dict[str, Any]:
    return {field: value for field, value in entry.items() if value not in (None, "", [])}


@dataclass(frozen=True)
class Lineage:
    stages: Mapping[str, Stage]
    privacy: Privacy
    hidden: Hidden
    interval: Mapping[str, datetime]

    def of(self, stage: Stage) -> dict[str, Any]:
        """A column with an origin that is no input cannot be told in full, so it is not told."""
        own = [stage, *(part for part in self.stages.values() if part.part_of == stage.name)]
        read = {edge.stage for each in own for edge in each.inputs}
        told = [
            made
            for made in stage.derivation
            if made.is_whole and all(o.stage in read for o in (*made.inputs, *stage.picked_by))
        ]
        sql = _without_literals(stage.sql) if self.privacy else stage.sql
        return {
            "derivation": [self._derivation(made) for made in told],
            "picked_by": self._origins(stage.picked_by) if told else [],
            "sql": _UNFIT.sub("?", sql.strip()) if len(sql) <= SQL_LENGTH else "",
        }

    def _derivation(self, made: Derivation) -> dict[str, Any]:
        expression = self._expression(made.expression, made.inputs)
        entry = {"column": made.column, "expression": expression, "rule": made.rule}
        return filled(entry | {"inputs": self._origins(made.inputs)})

    def _origins(self, origins: Sequence[Origin]) -> list[dict[str, Any]]:
        sharing = defaultdict(list)
        for origin in origins:
            sharing[origin.expression].append(origin)
        shown = {text: self._expression(text, reads) for text, reads in sharing.items()}
        return [
            filled(o._asdict() | {"expression": shown[o.expression], "masking": o.masking or None})
            for o in origins
        ]

    def _expression(self, text: str, reads: Sequence[Origin]) -> str:
        """One over a private column may spell out a cell. A keyed hash still shows a change."""
        text = undated(_UNFIT.sub("?", text), self.interval.get("start"), self.interval.get("end"))
        is_private = any((origin.stage, origin.column) in self.hidden for origin in reads)
        if is_private and (bare := _without_literals(text)) != text:
            text = f"{bare} #{digest(self.privacy.key, text)[1:9]}"
        return shortened(text)


def _without_literals(text: str) -> str:
    return _LITERAL.sub(lambda found: found["name"] or "?", text)
