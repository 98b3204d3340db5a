import io
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence, Sized

import polars as pl

from graphs.analysis import frames
from graphs.analysis.cells import nested_text
from graphs.intake.errors import BadFile
from graphs.intake.tables.raw import PLACE, RawTable, field_names
from graphs.intake.tables.room import CELLS_AT_ONCE, check_room
from lineage_core import limits
from lineage_core.errors import TooLarge
from lineage_core.nesting import TooDeep, check_breadth, check_depth

Record = dict[str, object]


class Number(str):
    """A JSON number as it was written, so that no digit is lost."""

    __slots__ = ()


_decoder = json.JSONDecoder(parse_int=Number, parse_float=Number, parse_constant=str)


def parse(file: str, text: str, needs: Sequence[str], limit: int) -> RawTable:
    fields: dict[str, type[pl.String]] = {}
    fractions: defaultdict[str, list[int]] = defaultdict(list)
    lines, batches = text.count("\n", 0, -1) + 1, []
    check_room(file, limit, size=len(text), rows=lines)
    for batch in _batches(_records(file, text, fields, fractions), fields):
        # Every row takes room for every column, whether it names it or not.
        check_room(file, limit, size=len(text), rows=lines, cells=lines * len(fields))
        batches.append(pl.DataFrame(batch, schema={PLACE: pl.UInt32, **fields}))
    if not batches:
        schema = {PLACE: pl.UInt32} | {frames.field(column): pl.String for column in needs}
        batches.append(pl.DataFrame(schema=schema))
    typed = {
        name: pl.col(PLACE).is_in(pl.Series(lines, dtype=pl.UInt32).implode())
        for name, lines in fractions.items()
    }
    return RawTable(file, pl.concat(batches, how="diagonal"), typed=typed)


def _batches(records: Iterator[Record], fields: Sized) -> Iterator[list[Record]]:
    batch: list[Record] = []
    for record in records:
        batch.append(record)
        if len(batch) * (len(fields) + 1) >= CELLS_AT_ONCE:
            yield batch
            batch = []
    if batch:
        yield batch


def _records(
    file: str, text: str, fields: dict[str, type[pl.String]], fractions: defaultdict[str, list[int]]
) -> Iterator[Record]:
    """Adds each column to `fields` as it first appears.

    `fractions` gets the lines on which a column holds a number with a point, the only kind that
    could pass for another locale's.
    """
    spellings: tuple[str, ...] = ()
    names: list[str] = []
    for line, source in enumerate(io.StringIO(text), 1):
        if not source.strip():
            continue
        record, cells = _decode(file, line, source)
        if tuple(record) != spellings:
            spellings, names = tuple(record), field_names(file, record)
            if not fields.keys() >= set(names):
                fields |= dict.fromkeys(names, pl.String)
                field_names(file, fields)
        if "." in source:
            for at, value in enumerate(record.values()):
                if type(value) is Number and "." in value:
                    fractions[names[at]].append(line)
        yield {PLACE: line, **dict(zip(names, cells, strict=True))}


def _decode(file: str, line: int, source: str) -> tuple[dict[str, object], list[str | None]]:
    """A line's object, and the text of each of its values."""
    try:
        if len(source) > limits.JSON_DEPTH:
            check_breadth(source)
            check_depth(source)
        record = _decoder.decode(source)
        if not isinstance(record, dict):
            raise BadFile(file, "each line must be one JSON object.", line=line)
        cells = [_text(value) for value in record.values()]
        if "\\u" in source:
            "".join([*record, *filter(None, cells)]).encode()
    except json.JSONDecodeError as error:
        problem = f"this is not a line of JSON ({error.msg}, at character {error.colno})."
        raise BadFile(file, problem, line=line) from None
    except UnicodeEncodeError:
        raise BadFile(file, "a \\u escape is only half a character.", line=line) from None
    except (TooDeep, TooLarge, ValueError):
        raise BadFile(file, "a value is too large or too deeply nested.", line=line) from None
    return record, cells


def _text(value: object) -> str | None:
    if isinstance(value, Number):
        return _marked(value)
    if value is None or isinstance(value, str):
        return value
    return nested_text(_plain(value))


def _marked(number: str) -> str:
    """In text `1e5` may be an id, so an exponent counts only where it has a sign."""
    mantissa, e, exponent = number.lower().partition("e")
    return f"{mantissa}e+{exponent}" if e and exponent[0] not in "+-" else str(number)


def _plain(value: object) -> object:
    if isinstance(value, Number):
        return json.loads(value)
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    return value
