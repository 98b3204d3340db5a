"""Chooses each model's key.

The choice never looks at rows. If it did, a run with duplicates would get another key than its
baseline, just when the two must be compared.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from backtrail import _sql
from backtrail._capture import guesses
from backtrail._capture.survey import Model, Survey
from backtrail._dbt.project import Node
from backtrail._record.fields import KEY_COLUMNS
from backtrail._record.relations import columns_of

NONE_FOUND = "none found"
_QUERY = "its query"
Keys = Mapping[_sql.Table, Sequence[str]]
Candidate = tuple[str, Sequence[str]]


def choose(survey: Survey, tests: Mapping[str, Sequence[Node]]) -> None:
    models = [model for model in survey.models.values() if model.table]
    for model in models:
        if model.meta.key:
            model.key, model.key_from = model.meta.key, "meta"
        for origin, columns in _declared(model, tests.get(model.node["unique_id"], ())):
            _offer(model, origin, columns or None)
        if not model.key_from:
            _offer(model, _QUERY, _inferred(survey, model, {}))
    for model in reversed(models):
        _hand_up(survey, model)
    makeshift: set[str] = set()
    for model in models:
        inputs = [read for table in model.reads if (read := survey.by_table.get(table))]
        keys = {read.table: read.key for read in inputs if read.table}
        inherited = _inferred(survey, model, keys) if model.key_from in ("", _QUERY) else None
        if makeshift.isdisjoint(read.name for read in inputs):
            if inherited and _is_steadier(columns_of(inherited), model.key):
                model.key_from = ""
            _offer(model, "its inputs' keys", inherited)
        _offer(model, "its name", _named(model) or None)
        if not model.key_from:
            makeshift.add(model.name)
        _offer(model, "its inputs' keys", inherited)
        _offer(model, NONE_FOUND, _descriptive(model))


def _is_steadier(inherited: Sequence[str], own: Sequence[str]) -> bool:
    """Alone, a query may offer only a row number, or an id with all that is grouped beside it."""
    return len(inherited) <= len(own) and set(inherited) != set(own)


def _offer(model: Model, origin: str, columns: Sequence[str] | None) -> None:
    """The first candidate stands that names real columns. An empty one is a grand total's."""
    if model.key_from or columns is None:
        return
    key = columns_of(str(column).strip().strip('"') for column in columns)
    if len(key) <= KEY_COLUMNS and set(key) <= model.columns.keys():
        model.key, model.key_from = key, origin


def _declared(model: Model, tests: Sequence[Node]) -> Iterator[Candidate]:
    node = model.node
    constraints = [(c["type"], c.get("columns") or []) for c in node.get("constraints") or []] + [
        (constraint["type"], [column["name"]])
        for column in node.get("columns", {}).values()
        for constraint in column.get("constraints") or []
    ]
    yield from (("a constraint", columns) for kind, columns in constraints if kind == "primary_key")
    if node["resource_type"] == "snapshot":
        renamed = node["config"].get("snapshot_meta_column_names") or {}
        yield "the snapshot", [renamed.get("dbt_scd_id") or "dbt_scd_id"]
    yield from (("a test", columns) for columns in _tested(tests))
    # After tests, since under delete+insert a unique_key may name a whole partition.
    if unique_key := node["config"].get("unique_key"):
        yield "unique_key", unique_key.split(",") if isinstance(unique_key, str) else unique_key
    yield from (("a constraint", columns) for kind, columns in constraints if kind == "unique")


def _tested(tests: Sequence[Node]) -> list[Sequence[str]]:
    """Of several unique columns, those that are never null come first, and then ids."""
    unique, filled, combined = [], set(), []
    for test in (test["test_metadata"] for test in tests):
        arguments = test.get("kwargs", {})
        arguments = arguments | (arguments.get("arguments") or {})
        column = str(arguments.get("column_name", ""))
        if test["name"] == "unique":
            unique.append(column)
        elif test["name"] == "not_null":
            filled.add(column)
        elif test["name"] in (
            "unique_combination_of_columns",
            "expect_compound_columns_to_be_unique",
        ):
            combined.append(
                arguments.get("combination_of_columns") or arguments.get("column_list") or []
            )
    unique.sort(key=lambda column: (column not in filled, not guesses.ID.search(column.lower())))
    # `a || '-' || b` is the usual way to test two columns with no package.
    parts = [[p for p in c.strip("() ").split("||") if "'" not in p] for c in unique]
    return [*parts, *combined]


def _inferred(survey: Survey, model: Model, keys: Keys) -> Sequence[str] | None:
    with suppress(_sql.SqlError):
        if model.sql:
            return _sql.infer_key(survey.engine, model.sql, keys)
    return None


def _hand_up(survey: Survey, model: Model) -> None:
    """A seed or a source is seldom tested, but the model that renames its columns is."""
    origins = [made.copy_of for column in model.key if (made := model.derivation.get(column))]
    copies = [origin for origin in origins if origin]
    if len(copies) != len(model.key) or len({origin.table for origin in copies}) != 1:
        return
    table, columns = copies[0].table, [origin.column for origin in copies]
    parent = survey.by_table.get(table)
    if not parent or parent.key_from or _inferred(survey, model, {}) is not None:
        return
    if set(columns_of(_inferred(survey, model, {table: columns}) or ())) == set(model.key):
        _offer(parent, f"the key of {model.name}", columns)


def _named(model: Model) -> list[str]:
    """`id`, or for `raw_orders`, `order_id`."""
    words = model.node["name"].lower().split("_")
    tails = ["_".join(words[at:]) for at in range(len(words))]
    things = [
        re.sub(end, new, t) for t in tails for end, new in (("ies$", "y"), ("s$", ""), ("es$", ""))
    ]
    names = ["id", *(f"{thing}_{suffix}" for suffix in ("id", "key") for thing in things), "uuid"]
    return [name for name in names if name in model.columns][:1]


def _descriptive(model: Model) -> list[str]:
    """All that tells rows apart, less the measures: a row whose measure moves is still that row."""
    apart = [*model.fields.get("ignore", ()), model.meta.fields.get("value")]
    usable = [
        c for c, kind in model.columns.items() if c not in apart and not guesses.NESTED.search(kind)
    ]
    plain = [c for c in usable if not guesses.is_measure(c, model.columns[c])]
    return (plain or usable or list(model.columns))[:KEY_COLUMNS]
