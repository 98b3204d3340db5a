"""What the reader of each format returns, and the other names that people give to fields."""

import re
from dataclasses import dataclass, field
from typing import Any

from graphs.analysis.specs import Sort
from graphs.intake.specs.fields import word

_PARTS = {"namespace": "system", "dataset": "entity", "table": "entity", "column": "field"}
_PART = re.compile(rf"^(source_|target_|consumer_|)({'|'.join(_PARTS)})$")
_SYNONYMS = {
    **dict.fromkeys(("event", "metric", "name"), "entity"),
    **dict.fromkeys(("documentation", "documentation_link"), "documentation_url"),
    "consumer": "consumer_entity",
    "is_active": "active",
    "rule_version": "version",
    "transformation_rule": "rule",
    "transformation_type": "transformation",
}


@dataclass
class Draft:
    """A spec that has not been checked."""

    sort: Sort
    content: dict[str, Any]
    line: int
    lines: dict[str, int] = field(default_factory=dict)
    """Of its parts, by a path such as `consumers[2].owner`."""

    def line_of(self, path: str) -> int:
        while path and path not in self.lines:
            path = path[: max(path.rfind("."), path.rfind("["), 0)]
        return self.lines.get(path, self.line)


def field_named(spelling: str) -> str:
    name = _PART.sub(lambda found: found[1] + _PARTS[found[2]], word(spelling))
    return _SYNONYMS.get(name, name)
