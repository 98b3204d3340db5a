"""How to ask: the caller's choices, checked, with the environment's filled in."""

import math
import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, get_args

from backtrail._errors import BacktrailError
from backtrail._gate.answers import Name

NoAnswer = Literal["wait", "stop", "go", "last"]
NO_ANSWER = get_args(NoAnswer)
TIMEOUT = 10.0
YES, NO = ("1", "true", "yes", "on"), ("", "0", "false", "no", "off")


@dataclass(frozen=True, kw_only=True)
class Options:
    wait: float
    no_answer: NoAnswer
    timeout: float
    passes: tuple[str, ...] = field(repr=False)
    override: str | None
    log_only: bool
    read_only: frozenset[Name] = frozenset()
    """Names that the job reads and does not write: that it asks says nothing of their writers."""

    def __post_init__(self) -> None:
        if self.no_answer not in NO_ANSWER:
            raise BacktrailError(f"no_answer must be one of {', '.join(NO_ANSWER)}.")
        # True would mean one second, to a caller who meant for ever.
        if isinstance(self.wait, bool) or not self.wait >= 0:
            raise BacktrailError("The wait must be a number of seconds, or inf.")
        if not 0 < self.timeout < math.inf:
            raise BacktrailError("The time-out must be a number of seconds above 0.")
        if self.override is not None and not is_text(self.override):
            raise BacktrailError("An override needs a reason.")


def is_text(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip())


def passes_from(given: str | Iterable[str] | None) -> tuple[str, ...]:
    if given is None:
        given = os.environ.get("BACKTRAIL_PASS", "")
    text = given if isinstance(given, str) else " ".join(given)
    return tuple(dict.fromkeys(text.replace(",", " ").split()))


def log_only_from(given: bool | None) -> bool:
    if isinstance(given, bool):
        return given
    if given is not None:  # The text "false" is true, and would switch the gate off.
        raise BacktrailError("log_only must be True, False or None.")
    word = os.environ.get("BACKTRAIL_GATE_LOG_ONLY", "").strip().lower()
    if word not in YES + NO:
        raise BacktrailError("BACKTRAIL_GATE_LOG_ONLY must be 1 or 0.")
    return word in YES
