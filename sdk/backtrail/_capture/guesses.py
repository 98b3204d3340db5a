"""Guesses what `meta` leaves unsaid, from names, types and column lineage, and never from rows."""

import re
from collections.abc import Callable, Iterator

from backtrail._capture.survey import Model, Survey
from backtrail._record.cells import column_name
from backtrail._record.relations import columns_of


def _words(*words: str) -> re.Pattern[str]:
    return re.compile(rf"(?:^|_)(?:{'|'.join(words)})(?:$|_)")


ID = re.compile(r"(?:^|_)(?:id|key|sk|pk|uuid|code|no|zip|version|rank|rn)$")
NESTED = re.compile(r"json|xml|struct|map|\[")
TEMPORAL = re.compile(r"date$|timestamp[^\[]*$")
TEXT = re.compile(r"text$|(?:var)?char")
_FRACTIONAL = re.compile(r"(?:decimal|numeric|double|float|real)[^\[]*$")
_WHOLE = re.compile(r"u?(?:tiny|small|big|huge)?int(?:eger)?$")
_MONEY = _words("revenue", "amount", "sales", "value", "cost", "spend", "balance", "cents", "price")
_AMOUNT = _words("total", "sum", "quantity", "qty", "units", "count")
_SUMMED = re.compile(r"\b(?:sum|count)\(", re.I)
_PERIOD = re.compile(r"(?:^|_)(?:period|day|date|month)$")
_NO_EVENT = _words(
    "first", "last", "latest", "recent", "min", "max", "birth", "signup", "since", "valid",
    "due", "end", "expiry", "updated", "modified", "deleted",
)  # fmt: skip
_BOOKKEEPING = re.compile(
    r"_?(?:(?:etl|dbt)_)?(?:loaded_at|synced_at|ingested_at|run_started_at|invocation_id)"
    r"|_?(?:etl|dbt)_(?:updated|run|inserted)_at|_fivetran_synced|_airbyte_\w+_at|_sdc_\w+_at"
)
_VOLATILE = re.compile(r"\b(?:now\(|current_timestamp|localtimestamp|random\(|\w*uuid\w*\()", re.I)
_OF_THE_BUILD = re.compile(r"'(?:[0-9a-f-]{36}|[0-9-]{10}[ T][0-9:]{8}\.[0-9]+\+00:00)'")


def is_measure(column: str, kind: str) -> bool:
    is_amount = _WHOLE.match(kind) and (_MONEY.search(column) or _AMOUNT.search(column))
    return bool((_FRACTIONAL.match(kind) or is_amount) and not ID.search(column))


def ignored(survey: Survey) -> None:
    """Sparingly: a fault in an ignored column is never seen."""
    for model in survey.models.values():
        given = model.meta.fields.get("ignore", list(_bookkeeping(survey, model)))
        model.fields["ignore"] = columns_of(given or ())


def values_and_periods(survey: Survey) -> None:
    """Downstream first: the column that feeds a reader's value or period is the best guess."""
    hints: dict[tuple[str, str], list[str]] = {}
    guessers: dict[str, Callable[[Model, list[str]], list[str]]] = {
        "value": _values,
        "period": _periods,
    }
    for model in reversed(survey.models.values()):
        for role, guess in guessers.items():
            guessed = guess(model, hints.get((model.name, role), []))
            usable = (column for column in guessed if column not in model.fields["ignore"])
            column = model.fields[role] = model.meta.fields.get(role, next(usable, None))
            made = model.derivation.get(column_name(column)) if column else None
            for origin in made.origins if made else ():
                if origin.is_direct and (parent := survey.by_table.get(origin.table)):
                    hints.setdefault((parent.name, role), []).append(column_name(origin.column))


def _bookkeeping(survey: Survey, model: Model) -> Iterator[str]:
    for column in model.columns:
        made = model.derivation.get(column)
        reads = made and any(origin.is_direct for origin in made.origins)
        copied = made and made.copy_of
        parent = copied and survey.by_table.get(copied.table)
        if (
            _BOOKKEEPING.fullmatch(column)
            or (made and not reads and _is_fleeting(model, made.expression))
            or (copied and parent and column_name(copied.column) in parent.fields.get("ignore", ()))
        ):
            yield column


def _is_fleeting(model: Model, expression: str) -> bool:
    """dbt pastes the build's id and start into SQL as literals."""
    is_stamped = re.search("run_started_at|invocation_id", model.node.get("raw_code", ""))
    return bool(_VOLATILE.search(expression) or (is_stamped and _OF_THE_BUILD.search(expression)))


def _values(model: Model, hints: list[str]) -> list[str]:
    def fits(column: str, kind: str) -> bool:
        made = model.derivation.get(column)
        is_used = column in hints or (made and _SUMMED.search(made.expression))
        return is_measure(column, kind) or bool(
            _WHOLE.match(kind) and is_used and not ID.search(column)
        )

    numbers = [c for c, kind in model.columns.items() if c not in model.key and fits(c, kind)]
    return sorted(
        numbers,
        key=lambda column: (
            column not in hints,
            not _MONEY.search(column),
            not _FRACTIONAL.match(model.columns[column]),
            not _AMOUNT.search(column),
        ),
    )


def _periods(model: Model, hints: list[str]) -> list[str]:
    """A bare timestamp counts only in the key, or where a reader takes its period from it."""

    def fits(column: str, kind: str) -> bool:
        is_named = _PERIOD.search(column) and (TEXT.match(kind) or TEMPORAL.match(kind))
        if column in hints or column in model.key:
            return bool(is_named or TEMPORAL.match(kind)) and (
                column in hints or not _NO_EVENT.search(column)
            )
        return bool(is_named or kind == "date") and not _NO_EVENT.search(column)

    found = [column for column, kind in model.columns.items() if fits(column, kind)]
    return sorted(found, key=lambda column: (column not in hints, column not in model.key))
