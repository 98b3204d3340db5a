"""A stage's column lineage and SQL, as they may be written to `run.json`."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cache, partial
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
        # Beside a private column, any literal may be one of its cells.
        is_private = any((origin.stage, origin.column) in self.hidden for origin in stage.origins)
        shown = cache(partial(self._expression, is_private=is_private))
        sql = _without_literals(stage.sql) if self.privacy else stage.sql
        return {
            "derivation": [_derivation(made, shown) for made in told],
            "picked_by": [_origin(origin, shown) for origin in stage.picked_by if told],
            "sql": _UNFIT.sub("?", sql.strip()) if len(sql) <= SQL_LENGTH else "",
        }

    def _expression(self, text: str, is_private: bool) -> str:
        """Where literals are left out, a keyed hash still shows a change."""
        text = undated(_UNFIT.sub("?", text), self.interval.get("start"), self.interval.get("end"))
        if is_private and (bare := _without_literals(text)) != text:
            text = f"{bare} #{digest(self.privacy.key, text)[1:9]}"
        return shortened(text)


def _derivation(made: Derivation, shown: Callable[[str], str]) -> dict[str, Any]:
    entry = {"column": made.column, "expression": shown(made.expression), "rule": made.rule}
    return filled(entry | {"inputs": [_origin(origin, shown) for origin in made.inputs]})


def _origin(origin: Origin, shown: Callable[[str], str]) -> dict[str, Any]:
    changed = {"expression": shown(origin.expression), "masking": origin.masking or None}
    return filled(origin._asdict() | changed)


def _without_literals(text: str) -> str:
    return _LITERAL.sub(lambda found: found["name"] or "?", text)
