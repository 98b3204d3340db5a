"""The `subset` facet, as partitions. What cannot be put that way counts as anywhere."""

import re
from collections.abc import Iterable
from itertools import product, takewhile

from graphs.intake.loose import Loose

Partitions = list[dict[str, str]]

_MOST = 1_000
_GLOB = re.compile(r"[*?\[{]")


def partitions_of(facets: Iterable[Loose]) -> Partitions:
    """Of all the times that one event lists a dataset. Empty where any of them may be anywhere."""
    found = [_of(facet["inputCondition"] or facet["outputCondition"]) for facet in facets]
    distinct = {tuple(sorted(partition.items())) for each in found for partition in each}
    usable = all(found) and all(distinct) and len(distinct) <= _MOST
    return [dict(partition) for partition in sorted(distinct)] if usable else []


def is_exact(facet: Loose) -> bool:
    """Whether its partitions say all of it. A write replaces nothing that it may only touch."""
    return _is_exact(facet["inputCondition"] or facet["outputCondition"])


def _is_exact(condition: Loose) -> bool:
    sides = (condition["left"], condition["right"]) if condition["type"].word == "BINARY" else ()
    globbed = any(_GLOB.search(location.text) for location in condition["locations"])
    return bool(_of(condition)) and not globbed and all(map(_is_exact, sides))


def _of(condition: Loose) -> Partitions:
    match condition["type"].word:
        case "PARTITION":
            return [_dimensions(partition) for partition in condition["partitions"]]
        case "LOCATION":
            return [_steps(location.text) for location in condition["locations"]]
        case "COMPARE" if condition["comparison"].word in ("EQUAL", "EQUALS", "EQ", "=", "=="):
            left, right = condition["left"], condition["right"]
            field, value = left["field"] or right["field"], right["value"] or left["value"]
            return [{field.text.lower(): _plain(value.as_shown)}] if field.text and value else []
        case "BINARY":
            a, b = _of(condition["left"])[: _MOST + 1], _of(condition["right"])[: _MOST + 1]
            if condition["operator"].word == "AND" and len(a) * len(b) <= _MOST:
                return [x | y for x, y in product(a, b)] or a or b
            if condition["operator"].word == "OR" and a and b:
                return a + b
    return []


def _dimensions(partition: Loose) -> dict[str, str]:
    dimensions = {
        name.lower(): _plain(value.as_shown) for name, value in partition["dimensions"].items()
    }
    identifier = partition["identifier"].text
    if dimensions or not identifier:
        return dimensions
    pairs = [step.partition("=") for step in identifier.strip("/").split("/")]
    named = {name.lower(): _plain(value) for name, mark, value in pairs if mark}
    return named if len(named) == len(pairs) else {"partition": identifier}


def _steps(location: str) -> dict[str, str]:
    """A dimension for each step of the path, so that a folder takes in what lies below it."""
    steps = filter(None, location.rpartition("://")[2].removeprefix("file:").split("/"))
    certain = takewhile(lambda step: not _GLOB.search(step), steps)
    return {f"/{number:03}": step for number, step in enumerate(certain)}


def _plain(value: str) -> str:
    """A writer's month 03 is a reader's month 3."""
    return (value.lstrip("0") or "0") if value.isdecimal() else value
