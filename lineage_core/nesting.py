"""Bounds the shape of JSON from its text, before a parser builds anything of it."""

import json
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lineage_core import limits
from lineage_core.errors import BacktrailError, TooLarge

_NO_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))


class TooDeep(BacktrailError):
    def __init__(self) -> None:
        super().__init__(f"It is nested too deeply. The limit is {limits.JSON_DEPTH} levels.")


def parse_body(body: bytes) -> Any:
    try:
        text = body.decode(json.detect_encoding(body), "surrogatepass")
        check_breadth(text)
        check_depth(text)
        return json.loads(text)
    except ValueError as error:
        raise BacktrailError(f"The body is not JSON: {error}.") from None


def check_depth(text: str) -> None:
    most = limits.JSON_DEPTH
    if _openings(text) > most and np.cumsum(_steps(text), dtype=np.int32).max() > most:
        raise TooDeep


def check_breadth(text: str) -> None:
    """Parsed, each `{}` takes thirty times its text."""
    most = limits.JSON_CONTAINERS
    if _openings(text) > most and np.count_nonzero(_steps(text) > 0) > most:
        raise TooLarge(f"JSON may hold {most:,} objects and lists.")


def _openings(text: str) -> int:
    return text.count("{") + text.count("[")


def _steps(text: str) -> NDArray[np.int8]:
    """For each quote and bracket, what it adds to the depth."""
    unescaped = text.replace("\\\\", "").replace('\\"', "").encode(errors="replace")
    marks = np.frombuffer(unescaped.translate(None, _NO_STRUCTURE), dtype=np.uint8)
    outside_strings = ~np.logical_xor.accumulate(marks == ord('"'))
    opens, closes = ((marks == one) | (marks == other) for one, other in (b"[{", b"]}"))
    steps: NDArray[np.int8] = (opens.view(np.int8) - closes.view(np.int8)) * outside_strings
    return steps
