"""What a caller may say of a run or a stage. What the server would refuse is refused at once."""

import logging
import math
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, date, datetime
from difflib import get_close_matches
from typing import Any, Literal, TypedDict, get_args

from backtrail._errors import BacktrailError
from backtrail._record import cells
from backtrail._record.relations import columns_of

NAME_LENGTH, ADDRESS_LENGTH, KEY_COLUMNS = 200, 2_048, 32
Moment = datetime | date | str
Kind = Literal[
    "source", "transformation", "feature_store", "model_inference", "decision", "report", "export"
]
Criticality = Literal["low", "medium", "high", "critical"]
Mode = Literal["replace", "append"]
_WORDS = {"type": get_args(Kind), "criticality": get_args(Criticality), "mode": get_args(Mode)}

logger = logging.getLogger("backtrail")


class StageFields(TypedDict, total=False):
    value: str | None
    tolerance: float | None
    period: str | None
    ignore: str | Sequence[str] | None
    served: bool | None
    owner: str | None
    criticality: Criticality | None
    type: Kind | None
    roster: str | None
    controls: Sequence[Mapping[str, object]] | None
    namespace: str | None
    dataset: str | None
    version: str | None
    mode: Mode | None
    partition: str | None
    run_id: str | None
    code_version: str | None
    contract_version: str | None
    corrects: str | None
    rows_failed: int | None


def stage_fields(stage: str, given: Mapping[str, object]) -> dict[str, Any]:
    known = list(StageFields.__annotations__)
    try:
        for unknown in given.keys() - known:
            close = get_close_matches(unknown, known, n=1)
            hint = f" Did you mean {close[0]}?" if close else ""
            raise BacktrailError(f"{unknown} is no field of a stage.{hint}")
        fields = {field: _field(field, v) for field, v in given.items() if v is not None}
        _check_together(fields)
    except BacktrailError as error:
        raise BacktrailError(f"Stage {stage!r}: {error}") from None
    return fields


def key_of(stage: str, given: str | Iterable[str]) -> tuple[str, ...]:
    key = columns_of(given) if isinstance(given, Iterable) else ()
    if not 0 < len(key) <= KEY_COLUMNS or not all(0 < len(c) <= NAME_LENGTH for c in key):
        raise BacktrailError(f"Stage {stage!r}: a key is from 1 to {KEY_COLUMNS} columns' names.")
    return key


def name(what: str, given: object, limit: int = NAME_LENGTH) -> str:
    text = str(given).strip()
    if given is None or not 0 < len(text) <= limit or not text.isprintable():
        raise BacktrailError(f"{what} must be from 1 to {limit:,} printable characters.")
    return text


def instant(what: str, given: Moment) -> datetime:
    """A day starts at midnight in UTC. A time must say where it is."""
    try:
        text = given if isinstance(given, str) else given.isoformat()
        moment = datetime.fromisoformat(f"{text}T00:00Z" if len(text) == 10 else text)
    except (ValueError, AttributeError):
        moment = None
    if moment is None or moment.tzinfo is None:
        raise BacktrailError(f"{what} must be a date, or a time with an offset; not {given!r}.")
    return moment.astimezone(UTC)


def _field(field: str, value: Any) -> object:
    match field:
        case "value" | "period":
            return cells.column_name(name(field, value))
        case "ignore":
            return list(columns_of(value))
        case "served":
            return bool(value)
        case "tolerance" | "rows_failed":
            if (number := _number(value)) is None or number < 0:
                raise BacktrailError(f"{field} must be a number, and not below 0.")
            return number if field == "tolerance" else int(number)
        case "controls":
            return _controls(value)
        case "namespace" | "dataset":
            return name(field, value, ADDRESS_LENGTH)
    if field in _WORDS and value not in _WORDS[field]:
        raise BacktrailError(f"{field} is one of {', '.join(_WORDS[field])}; not {value!r}.")
    return name(field, value) if str(value).strip() else None


def _controls(given: Any) -> list[dict[str, object]]:
    """Control totals come from data, such as a file's trailer, so a garbled one stops nothing."""
    if not isinstance(given, list | tuple) or not all(
        isinstance(control, Mapping) and control.keys() <= {"period", "rows", "total"}
        for control in given
    ):
        raise BacktrailError("controls is a list of dicts with period, rows and total.")
    controls = []
    for control in given:
        rows, total = _number(control.get("rows")), _number(control.get("total"))
        found: dict[str, object] = {} if total is None else {"total": total}
        if rows is not None and rows >= 0:
            found["rows"] = int(rows)
        if not found:
            logger.warning("A control has neither rows nor a total, and is left out.")
        elif period := cells.text(control.get("period"))[:NAME_LENGTH]:
            controls.append(found | {"period": period})
        else:
            controls.append(found)
    return controls


def _number(value: Any) -> float | None:
    try:
        return number if math.isfinite(number := float(value)) else None
    except (TypeError, ValueError):
        return None


def _check_together(fields: Mapping[str, Any]) -> None:
    in_controls = {part for control in fields.get("controls", ()) for part in control}
    if "value" not in fields and ("tolerance" in fields or "total" in in_controls):
        raise BacktrailError("a tolerance or a control total needs a value column.")
    if "period" not in fields and "period" in in_controls:
        raise BacktrailError("a control for a period needs a period column.")
    if fields.get("value") in fields.get("ignore", ()):
        raise BacktrailError("the value column cannot be ignored.")
