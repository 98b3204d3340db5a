"""Turns relations into links. Where it cannot be sure of them, the edge gets none, and a reason."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import chain

from backtrail._record import cells, periods
from backtrail._record.relations import Match, Offset, Pairs, Relation, Source
from backtrail._record.stages import Edge, Stage, link_columns
from backtrail._record.tables import Row, Spool, TooMany


class Unlinkable(Exception):
    """Its message quotes no cell."""


def link(child: Stage, parent: Stage, relations: Sequence[Relation], spool: Spool) -> Edge:
    equal = [
        (ours, theirs)
        for relation in relations
        if isinstance(relation, Match)
        for ours, theirs in (relation.on or {}).items()
        if isinstance(theirs, str)
    ]
    edge = Edge(parent.name, equal=equal)
    if not relations:
        return edge.unlinked("No relation was given.")
    if reason := child.keyless or parent.keyless:
        return edge.unlinked(reason)
    try:
        links = chain.from_iterable(_links(child, parent, relation) for relation in relations)
        table = spool.rows(link_columns(child.key, parent.key), links)
    except Unlinkable as error:
        return edge.unlinked(str(error))
    except TooMany as error:
        return edge.unlinked(f"It has {error} links.")
    except Exception as error:  # A user's function may raise anything at a cell that surprises it.
        return edge.unlinked(f"Linking raised {type(error).__name__}.", str(error))
    edge = replace(edge, links=table)
    if child.rows.height and parent.rows.height and not table.height:
        return replace(edge, reason="No row matches a row of the input.")
    has_pairs = any(isinstance(relation, Pairs) for relation in relations)
    return checked(edge, child, parent) if has_pairs else edge


def checked(edge: Edge, child: Stage, parent: Stage) -> Edge:
    """For links that were not made from the recorded rows. One that dangles puts all in doubt."""
    if reason := child.keyless or parent.keyless:
        earlier = "" if edge.links or edge.reason == reason else edge.reason
        return edge.unlinked(f"{reason} {earlier}".strip(), edge.detail)
    if edge.links is None:
        return edge
    columns, width = edge.links.columns, len(child.key)
    for stage, side in ((child, columns[:width]), (parent, columns[width:])):
        if strays := set(edge.links.select(side)).difference(stage.rows.select(stage.key)):
            reason = f"Links name keys that {stage.name} does not hold ({len(strays):,})."
            return edge.unlinked(reason, f"The first is {', '.join(min(strays))}")
    return edge


def _links(child: Stage, parent: Stage, relation: Relation) -> Iterator[Row]:
    if isinstance(relation, Pairs):
        return (_key(ours, child) + _key(theirs, parent) for ours, theirs in relation.pairs)
    if isinstance(relation, Offset):
        return _offset(child, parent, relation)
    assert isinstance(relation, Match)
    on = {column: column for column in parent.key} if relation.on is None else relation.on
    ours = _keyed(child, tuple(on))
    sought = ours if relation.nulls_match else (pair for pair in ours if "" not in pair[0])
    return _joined(sought, parent, tuple(on.values()))


def _joined(
    sought: Iterable[tuple[Row, Row]], parent: Stage, on: Sequence[Source]
) -> Iterator[Row]:
    """`sought` holds the cells to find in the parent, each with the key of the row that asks."""
    if on == parent.key:  # The usual case needs no container for each row, and is far cheaper.
        keys = set(parent.rows.select(parent.key))
        return (out + found for found, out in sought if found in keys)
    index: dict[Row, dict[Row, None]] = defaultdict(dict)
    for found, key in _keyed(parent, on):
        index[found][key] = None
    return (out + key for found, out in sought for key in index.get(found, ()))


def _keyed(stage: Stage, sources: Sequence[Source]) -> Iterator[tuple[Row, Row]]:
    return zip(_cells(stage, sources), stage.rows.select(stage.key), strict=True)


def _cells(stage: Stage, sources: Sequence[Source]) -> Iterator[Row]:
    names, columns = [source for source in sources if isinstance(source, str)], stage.rows.columns
    if missing := stage.rows.lacks(names):
        raise Unlinkable(f"{stage.name} lacks the column {missing[0]!r}.")
    if len(names) == len(sources):
        return stage.rows.select(names)
    rows = (_Named(zip(columns, row, strict=True)) for row in stage.rows.select(columns))
    return (
        tuple(row[s] if isinstance(s, str) else cells.text(s(row)) for s in sources) for row in rows
    )


class _Named(dict[str, str]):
    """A row whose columns may be asked for as the pipeline spells them."""

    def __missing__(self, spelling: str) -> str:
        if (name := cells.column_name(spelling)) not in self:
            raise KeyError(spelling)
        return self[name]


def _offset(child: Stage, parent: Stage, offset: Offset) -> Iterator[Row]:
    within = parent.key if offset.within is None else offset.within
    on = (*(column for column in within if column != offset.column), offset.column)
    ours = {found for found in _cells(child, on) if found[-1]}
    if offset.unit == "row":
        targets = _stepped(ours, {found for found in _cells(parent, on) if found[-1]}, offset.by)
    else:
        try:
            moved = periods.moved({found[-1] for found in ours}, offset.by, offset.unit)
        except ValueError as error:
            raise Unlinkable(f"The offset in {offset.column!r} fails: {error}.") from None
        targets = {found: (*found[:-1], moved[found[-1]]) for found in ours}
    sought = ((targets[found], out) for found, out in _keyed(child, on) if found in targets)
    return _joined(sought, parent, on)


def _stepped(ours: set[Row], theirs: set[Row], by: int) -> Mapping[Row, Row]:
    is_numeric = all(cells.NUMBER.fullmatch(found[-1]) for found in chain(ours, theirs))

    def order(found: Row) -> tuple[Row, Decimal | str]:
        return found[:-1], Decimal(found[-1]) if is_numeric else found[-1].removesuffix("Z")

    ranked, targets = sorted(theirs, key=order), {}
    for found in ours:
        at = bisect_left(ranked, order(found), key=order)
        is_there = ranked[at : at + 1] == [found]
        at += by if is_there or by < 0 else by - 1
        if (is_there or by) and 0 <= at < len(ranked) and ranked[at][:-1] == found[:-1]:
            targets[found] = ranked[at]
    return targets


def _key(given: object, stage: Stage) -> Row:
    parts: Iterable[object] = given if isinstance(given, tuple | list) else [given]
    if len(key := tuple(map(cells.text, parts))) != len(stage.key):
        raise Unlinkable(f"A pair does not fit the key of {stage.name}: {', '.join(stage.key)}.")
    return key
