"""What a Python stage says of where its columns come from."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from backtrail._columns.graph import DIRECT, INDIRECT
from backtrail._errors import BacktrailError
from backtrail._record import fields
from backtrail._record.cells import column_name
from backtrail._record.relations import Match, Offset, Relation
from backtrail._record.stages import Derivation, Origin, Stage
from backtrail._text import plain

REST = "*"

logger = logging.getLogger("backtrail")


@dataclass(frozen=True)
class Use:
    """What `using` returns."""

    columns: tuple[str, ...]
    kind: str
    expression: str = ""
    rule: str = ""
    masking: bool = False


Made = str | Use | Sequence[str | Use]


def using(
    *columns: str,
    kind: str = "transformation",
    expression: str = "",
    rule: str = "",
    masking: bool = False,
) -> Use:
    """How a column depends on these columns of the inputs. With none, it is a constant."""
    if kind not in (kinds := (*DIRECT, *INDIRECT)):
        raise BacktrailError(f"A kind is one of {', '.join(kinds)}; not {kind!r}.")
    if not all(isinstance(column, str) for column in columns):
        raise BacktrailError("Give each column as an argument of its own: using('a', 'b').")
    rule = fields.name("A rule", rule) if rule else ""
    return Use(tuple(map(column_name, columns)), kind, str(expression), rule, bool(masking))


def by_column(given: object) -> dict[str, list[Use]]:
    example = 'columns={"total": backtrail.using("price", "tax"), "*": "*"}'
    if not isinstance(given, Mapping):
        raise BacktrailError(f"Say what each column is made of: {example}.")
    stated = {}
    for column, made in given.items():
        uses = list(made) if isinstance(made, list | tuple) else [made]
        if not all(isinstance(use, str | Use) for use in uses):
            raise BacktrailError(f"The column {column!r} needs names or using(), as in {example}.")
        stated[column_name(column)] = [
            using(use, kind="identity") if isinstance(use, str) else use for use in uses
        ]
    return stated


class _Missing(Exception):
    """No input has this column."""


def described(
    stage: Stage, stated: Mapping[str, list[Use]], inputs: Sequence[tuple[Stage, list[Relation]]]
) -> Stage:
    """The data decides which columns there are, so one that is gone only costs its lineage."""
    if not stated:
        return stage
    parents, rest = [parent for parent, _ in inputs], stated.get(REST, [])
    for column in stage.rows.lacks(name for name in stated if name != REST):
        logger.warning("%s has no column %s to describe.", stage.name, plain(column))
    copies, made = [use for use in rest if use.kind in DIRECT], {}
    for column in (name for name in stage.rows.columns if name in stated or copies):
        try:
            made[column] = _derivation(column, stated.get(column, copies), parents)
        except _Missing as error:
            _warn(f"{stage.name}.{column}", error)
    try:
        pickers = [*_origins("", [use for use in rest if use.kind in INDIRECT], parents)]
    except _Missing as error:
        _warn(stage.name, error)
        return stage
    pickers += (o for parent, how in inputs for each in how for o in _matched(parent, each, made))
    return replace(stage, derivation=list(made.values()), picked_by=list(dict.fromkeys(pickers)))


def _warn(what: str, missing: _Missing) -> None:
    logger.warning("%s", plain(f"{what} has no column lineage: no input has a column {missing}."))


def _derivation(column: str, uses: Sequence[Use], parents: Sequence[Stage]) -> Derivation:
    passing = [use for use in uses if use.kind in DIRECT]
    return Derivation(
        column,
        " | ".join(dict.fromkeys(use.expression for use in passing if use.expression)),
        list(_origins(column, uses, parents)),
        rule=", ".join(dict.fromkeys(use.rule for use in uses if use.rule))[: fields.NAME_LENGTH],
    )


def _origins(column: str, uses: Iterable[Use], parents: Sequence[Stage]) -> Iterator[Origin]:
    for use in uses:
        condition = use.expression if use.kind in INDIRECT else ""
        for name in use.columns:
            found = [
                Origin(parent.name, theirs, use.kind, condition, use.masking)
                for parent in parents
                for theirs in _meant(name, column, parent)
            ]
            if not found:
                raise _Missing(column if name.endswith(REST) and column else name)
            yield from found


def _meant(name: str, column: str, parent: Stage) -> list[str]:
    """A star is the namesake of `column`, or all columns where it is rows that are picked."""
    has = parent.rows.columns
    if name not in has:
        name = name.removeprefix(f"{column_name(parent.name)}.")
    if name == REST and not column:
        return list(has)
    return [each for each in has if each == (column if name == REST else name)]


def _matched(parent: Stage, relation: Relation, made: Mapping[str, Derivation]) -> Iterator[Origin]:
    """A relation tells which columns join or group the rows, on both of its sides."""
    if isinstance(relation, Offset):
        within = parent.key if relation.within is None else relation.within
        yield from (Origin(parent.name, name, "join") for name in (relation.column, *within))
    elif isinstance(relation, Match):
        kind = "group_by" if relation.nulls_match else "join"
        for ours, theirs in (relation.on or {}).items():
            if isinstance(theirs, str):
                yield Origin(parent.name, theirs, kind)
            if ours in made:
                yield from (Origin(o.stage, o.column, kind) for o in made[ours].inputs)
