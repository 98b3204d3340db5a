"""Who read what and when, from a log as a warehouse exports it."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime, timedelta
from functools import cache, partial
from unicodedata import normalize

import polars as pl
from django.utils import timezone

from graphs.analysis import frames
from graphs.intake import sheets
from graphs.intake.errors import BadFile, over_limit
from graphs.intake.specs.fields import word
from graphs.intake.tables import parse_table
from graphs.intake.tables.raw import PLACE, RawTable
from graphs.services.read_logs import Comparison, Logged, read_log_compare
from lineage_core import limits
from lineage_core.addresses import without_passwords
from lineage_core.nesting import check_breadth
from lineage_core.wording import some

# For each part, the headings that may hold it, the likeliest first.
_HEADINGS = {
    "reader": "reader user_name username usename user_email created_by executed_by principal "
    "user email who user_id userid",
    "table": "direct_objects_accessed referenced_tables source_table_full_name table_name table "
    "object_name perm_table_name relation dataset dataset_name table_id what",
    "time": "query_start_time creation_time event_time start_time starttime read_at accessed_at "
    "timestamp time at when date day",
    "beneath": "base_objects_accessed",
    "schema": "schema_name table_schema schema dataset_id dataset",
    "database": "database_name table_catalog database catalog project_id project",
    "namespace": "namespace",
}
_NEEDED = "reader", "table", "time"
_NOT_DATA = "function", "procedure"
_UNNAMED = "(unnamed)"
_EPOCH = re.compile(r"([0-9]{10})\.?([0-9]{0,9})")  # In seconds, or in any finer unit.
_EARLIEST = datetime(1990, 1, 1, tzinfo=UTC)
_CLOCK_SKEW = timedelta(days=1)  # A time with no offset may be local.


def compare_file(
    file: str, data: bytes, *, namespace: str = "", chosen: Mapping[str, str] = {}, actor: str
) -> Comparison:
    """`chosen` gives the heading of the reader, the table or the time, where it cannot be told."""
    wanted = {part: headings.split() for part, headings in _HEADINGS.items()}
    wanted["table"] += wanted["beneath"]
    wanted |= {part: [word(heading)] for part, heading in chosen.items() if heading}
    known = {heading for headings in wanted.values() for heading in headings}
    needs = partial(sheets.known_headings, field_named=word, known=known)
    table = parse_table(file, data, needs, limits.READ_LOG_BYTES)
    if table.frame.height > limits.LINES_PER_READ_LOG:
        raise over_limit(file, limits.LINES_PER_READ_LOG, "lines")
    reads, idle = defaultdict[Logged, list[datetime]](list), 0
    latest = timezone.now() + _CLOCK_SKEW
    for line, logged, time in _lines(table, _headings(table, wanted), namespace):
        idle += not logged
        for each in logged:
            reads[each].append(_instant(table, line, time, latest))
        if len(reads) > limits.READERSHIPS_PER_LOG:
            raise over_limit(file, limits.READERSHIPS_PER_LOG, "pairs of reader and table")
    if not reads:
        raise BadFile(file, "no line names a table, so there is nothing to compare.")
    return read_log_compare(name=file, reads=reads, lines_without_table=idle, actor=actor)


def _headings(table: RawTable, wanted: Mapping[str, list[str]]) -> dict[str, str]:
    """By part, as the file spells them."""
    present = frames.columns_of(table.frame)
    free, found = {word(heading): heading for heading in present}, {}
    for part, names in wanted.items():
        if name := next((name for name in names if name in free), None):
            found[part] = free.pop(name)
        elif part in _NEEDED:
            columns = some([repr(heading[:40]) for heading in present], 12) or "none"
            problem = f"no column is known to hold the {part}. Name it as {part}_column."
            raise BadFile(table.file, f"{problem} Its columns: {columns}.")
    return found


def _lines(
    table: RawTable, headings: Mapping[str, str], namespace: str
) -> Iterator[tuple[int, list[Logged], str]]:
    @cache
    def logged(reader: str, cell: str, beneath: str, *where: str) -> list[Logged]:
        schema, database, own_namespace = where
        names = dict.fromkeys([*_tables(cell), *_tables(beneath)])
        qualified = (
            n if "." in n else ".".join(filter(None, (database, schema, n))) for n in names
        )
        found = [(own_namespace or namespace, reader or _UNNAMED, name) for name in qualified]
        return [_checked(*each) for each in found]

    parts = (headings.get(part) for part in _HEADINGS if part != "time")
    cells = [
        frames.cell(table.frame, h).str.strip_chars().alias(str(n)) for n, h in enumerate(parts)
    ]
    times = pl.lit(sheets.iso_dates(table, headings["time"]))
    for line, time, *row in table.frame.select(PLACE, times, *cells).fill_null("").iter_rows():
        try:
            yield line, logged(*row), time
        except ValueError as error:
            raise table.error(line, str(error)) from None


def _checked(namespace: str, reader: str, table: str) -> Logged:
    sizes = {"reader": (reader, limits.NAME_LENGTH), "table": (table, limits.LONG_NAME_LENGTH)}
    for part, (text, most) in (sizes | {"namespace": (namespace, limits.LONG_NAME_LENGTH)}).items():
        if len(text) > most:
            raise ValueError(f"the {part}'s name is longer than {most:,} characters.")
        if "\0" in text or text.encode(errors="replace").decode() != text:
            raise ValueError(f"the {part}'s name holds a NUL, or half a character.")
    return Logged(without_passwords(namespace), normalize("NFC", reader), without_passwords(table))


def _tables(cell: str) -> list[str]:
    """A name, or JSON that lists some. SQL Server's `[dbo].[orders]` is a name."""
    if not cell.startswith(("{", "[")) or (cell[0] == "[" and cell[1:2].isalpha()):
        return [cell] if cell else []
    try:
        check_breadth(cell)
        return [name for name in _named_in(json.loads(cell)) if name]
    except (json.JSONDecodeError, RecursionError):
        raise ValueError("its list of tables is not JSON, or is cut short.") from None


def _named_in(value: object) -> Iterator[str]:
    match value:
        case str():
            yield value.strip()
        case list():
            yield from (name for each in value for name in _named_in(each))
        case {"objectDomain": str(domain)} if domain.lower().endswith(_NOT_DATA):
            return
        case {"objectName": str(name)} | {"location": str(name)}:  # Snowflake
            yield name
        case {"project_id": str(project), "dataset_id": str(schema), "table_id": str(name)} | {
            "projectId": str(project),
            "datasetId": str(schema),
            "tableId": str(name),
        }:  # BigQuery
            yield f"{project}.{schema}.{name}"
        case {"objectDomain": _} | {"locations": _}:
            yield _UNNAMED
        case {"referenced_tables": tables}:
            yield from _named_in(tables)
        case _:
            raise ValueError("its list of tables holds an entry with no name that can be read.")


def _instant(table: RawTable, line: int, text: str, latest: datetime) -> datetime:
    try:
        if epoch := _EPOCH.fullmatch(text):
            moment = datetime.fromtimestamp(float(".".join(epoch.groups())), UTC)
        else:
            moment = datetime.fromisoformat(text)
            moment = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise table.error(line, f"{text[:80]!r} is not a time like 2026-03-08T02:00:00Z.") from None
    if not _EARLIEST < moment < latest:
        raise table.error(line, f"{text[:80]!r} is in the future, or too long ago.")
    return moment
