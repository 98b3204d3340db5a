"""The register of manual flows as a spreadsheet holds it, a row for each."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

from rest_framework.exceptions import ValidationError

from graphs.analysis import frames
from graphs.intake import sheets
from graphs.intake.errors import BadFile, over_limit
from graphs.intake.flow_fields import FlowRequest
from graphs.intake.specs.fields import word
from graphs.intake.tables import parse_table
from graphs.models import ManualFlow
from graphs.services.declaring import Receipt
from graphs.services.flows import Details, Ends, flows_load
from lineage_core import limits
from lineage_core.errors import field_errors

_PARTS = "namespace", "dataset"
_REQUIRED = [*(f"{end}_{part}" for end in Ends._fields for part in _PARTS), "owner"]
_COLUMNS = [*_REQUIRED, "kind", "review_on", "note"]
_SYNONYMS = {
    r"(source|target)_system": r"\1_namespace",
    r"(source|target)(_entity|_table|_name)?": r"\1_dataset",
    r"review(_date|_by)?|next_review": "review_on",
    r"notes": "note",
    r"team": "owner",
}


def load_file(file: str, data: bytes, *, actor: str) -> Receipt:
    """All of it or none."""
    needs = partial(sheets.known_headings, field_named=_field_named, known=_COLUMNS)
    table = parse_table(file, data, needs, limits.DECLARED_FILE_BYTES)
    if table.frame.height > limits.DECLARED_PER_FILE:
        raise over_limit(file, limits.DECLARED_PER_FILE, "rows")
    headings = sheets.headings_of(table, _field_named, _COLUMNS)
    if missing := [name for name in _REQUIRED if name not in headings]:
        raise BadFile(file, f"its header lacks {', '.join(missing)}.")
    if heading := headings.get("review_on"):
        table = replace(table, frame=table.frame.with_columns(sheets.iso_dates(table, heading)))
    shape, given, lines = FlowRequest(), dict[Ends, Details](), dict[Ends, int]()
    for line, row in sheets.filled_rows(table, headings):
        try:
            details = shape.run_validation(_nested(row))
        except ValidationError as error:
            path, problem = next(field_errors(error.detail))
            said = f"{path.replace('.', '_')}: {problem}" if path else problem
            raise table.error(line, said) from None
        ends = Ends(details.pop("source"), details.pop("target"))
        first = lines.setdefault(ends, line)
        if given.setdefault(ends, details) != details:
            raise table.error(line, f"line {first} says otherwise of the same flow.")
    unread = [name[:80] for name in frames.columns_of(table.frame) if name not in headings.values()]
    return flows_load(given=given, origin=file, ignored_columns=unread, actor=actor)


def rows_of(flows: Iterable[ManualFlow]) -> Iterator[Iterable[str]]:
    """Of a file that `load_file` reads back."""
    yield _COLUMNS
    for flow in flows:
        names = *flow.source.full_name, *flow.target.full_name
        yield map(
            sheets.reloadable, (*names, flow.owner, flow.kind, str(flow.review_on), flow.note)
        )


def _field_named(heading: str) -> str:
    name = word(heading)
    for pattern, field in _SYNONYMS.items():
        if found := re.fullmatch(pattern, name):
            return found.expand(field)
    return name


def _nested(row: dict[str, str]) -> dict[str, object]:
    """As the API takes it."""
    ends = {end: {part: row.pop(f"{end}_{part}") for part in _PARTS} for end in Ends._fields}
    return {**row, **ends}
