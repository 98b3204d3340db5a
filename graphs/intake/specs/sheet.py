"""Specs as a spreadsheet holds them: one sort in a file, and a row for each consumer or source."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from graphs.analysis import frames
from graphs.analysis.specs import Content, Sort
from graphs.intake import sheets
from graphs.intake.errors import BadFile, over_limit
from graphs.intake.specs.drafts import Draft, field_named
from graphs.intake.specs.fields import listed
from graphs.intake.tables import delimited
from graphs.intake.tables.raw import RawTable
from lineage_core import limits


class _Layout(NamedTuple):
    own: list[str]
    part: str = ""
    parts: list[str] = []

    @property
    def columns(self) -> list[str]:
        return [*self.own, *(f"{self.part}_{name}" for name in self.parts)]


_ENDS = [f"{end}_{part}" for end in ("source", "target") for part in ("system", "entity", "field")]
_COMMON = ["owner", "active", "documentation_url"]
_RULE = ["transformation", "rule", "version", "criticality"]
_LAYOUTS = {
    Sort.MAPPING: _Layout([*_ENDS, *_RULE, *_COMMON, "source_kind", "target_kind"]),
    Sort.CONTRACT: _Layout(
        ["system", "entity", "version", "kind", "producer", "fields", *_COMMON],
        "consumer",
        ["system", "entity", "kind", "fields", "criticality", "owner"],
    ),
    Sort.METRIC: _Layout(
        ["system", "entity", "version", "definition", "criticality", *_COMMON],
        "source",
        ["system", "entity", "field"],
    ),
}
_KNOWN = {column for layout in _LAYOUTS.values() for column in layout.columns}


def parse(file: str, text: str) -> tuple[list[Draft], list[str]]:
    """Also the columns that were not read, since people keep notes beside their mappings."""
    table = delimited.parse(file, text, _header(file, text))
    if table.frame.height > limits.DECLARED_PER_FILE:
        raise over_limit(file, limits.DECLARED_PER_FILE, "rows")
    spellings = frames.columns_of(table.frame)
    sort = _sort_of(set(map(field_named, spellings)))
    layout = _LAYOUTS[sort]
    read = sheets.headings_of(table, field_named, layout.columns)
    rows = sheets.filled_rows(table, read)
    drafts = _gathered(table, sort, rows) if layout.part else [Draft(sort, r, n) for n, r in rows]
    return drafts, [each[:80] for each in spellings if each not in read.values()]


def rows_of(sort: Sort, contents: Iterable[Content]) -> Iterator[list[str]]:
    """Of a file that `parse` reads back."""
    layout = _LAYOUTS[sort]
    yield layout.columns
    for content in contents:
        own = [_cell(content[name]) for name in layout.own]
        for part in content.get(f"{layout.part}s") or [{}]:
            yield [*own, *(_cell(part.get(name, "")) for name in layout.parts)]


def _header(file: str, text: str) -> list[str]:
    best = sheets.known_headings(text, field_named, _KNOWN)
    if len(best) < 3:
        raise BadFile(
            file,
            "it is neither YAML with mappings, contracts or metrics, nor CSV with a header such as "
            f"{', '.join(_ENDS)}.",
        )
    return best


def _sort_of(columns: set[str]) -> Sort:
    if any(name.startswith("target_") for name in columns) or "entity" not in columns:
        return Sort.MAPPING
    return Sort.METRIC if any(name.startswith("source_") for name in columns) else Sort.CONTRACT


def _gathered(table: RawTable, sort: Sort, rows: list[tuple[int, dict[str, str]]]) -> list[Draft]:
    """The rows of one contract or metric may repeat what they share, or leave it blank."""
    layout, drafts = _LAYOUTS[sort], dict[tuple[str | None, ...], Draft]()
    plural = f"{layout.part}s"
    for line, row in rows:
        key = tuple(row.get(name) for name in ("system", "entity", "version"))
        draft = drafts.setdefault(key, Draft(sort, {plural: []}, line))
        for name in filter(row.get, layout.own):
            first = draft.lines.setdefault(name, line)
            if draft.content.setdefault(name, row[name]) != row[name]:
                problem = f"line {first} says otherwise of the same {sort}."
                raise table.error(line, problem, column=name)
        part = {name: row.get(f"{layout.part}_{name}") for name in layout.parts}
        if any(part.values()):
            draft.lines[f"{plural}[{len(draft.content[plural])}]"] = line
            draft.content[plural].append(part)
    return list(drafts.values())


def _cell(value: str | bool | list[str]) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return sheets.reloadable(value if isinstance(value, str) else listed(value))
