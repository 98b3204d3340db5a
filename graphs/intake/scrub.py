"""Makes JSON from outside fit to keep. It works on the text, which is many times faster."""

import json
import re

import numpy as np

from lineage_core import limits
from lineage_core.addresses import without_passwords
from lineage_core.errors import BacktrailError

_STRING = r'"(?:[^"\\]++|\\.)*+"'
_SECRET_WORDS = ("assword", "ASSWORD", "ecret", "ECRET")
_SECRET = f"(?:{'|'.join(_SECRET_WORDS)})"
_SECRET_FIELD = re.compile(rf'({_SECRET}"\s*:\s*){_STRING}')
_SECRET_PAIR = re.compile(
    rf'({_SECRET}"(?:\s*,\s*"\w+"\s*:\s*{_STRING}){{0,2}}?\s*,\s*"value"\s*:\s*){_STRING}'
)
_SECRET_IN_A_STRING = re.compile(rf'({_SECRET}\\"\s*:\s*\\")[^"\\]*+')
_NO_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))
_NUL = re.compile(r"(\\\\)|\\u0000")


class TooDeep(BacktrailError):
    def __init__(self) -> None:
        super().__init__(f"It is nested too deeply. The limit is {limits.JSON_DEPTH} levels.")


def scrubbed(value: object) -> bytes:
    """Canonical JSON with no passwords, and no NUL or lone surrogate, which no database holds."""
    try:
        text = json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    except RecursionError:
        raise TooDeep from None
    if "\\u0000" in text:
        text = _NUL.sub(lambda found: found[1] or "\N{SYMBOL FOR NULL}", text)
    if _is_too_deep(text):
        raise TooDeep
    return without_secrets(text).encode(errors="replace")


def without_secrets(text: str) -> str:
    """Also blanks a field, or the value of a key, whose name ends in "password" or "secret"."""
    text = without_passwords(text)
    if not any(word in text for word in _SECRET_WORDS):
        return text
    text = _SECRET_IN_A_STRING.sub(r"\1***", text)
    return _SECRET_PAIR.sub(r'\1"***"', _SECRET_FIELD.sub(r'\1"***"', text))


def _is_too_deep(text: str) -> bool:
    if text.count("{") + text.count("[") <= limits.JSON_DEPTH:
        return False
    unescaped = text.replace("\\\\", "").replace('\\"', "").encode(errors="replace")
    marks = np.frombuffer(unescaped.translate(None, _NO_STRUCTURE), dtype=np.uint8)
    outside_strings = ~np.logical_xor.accumulate(marks == ord('"'))
    steps = np.isin(marks, list(b"[{")).view(np.int8) - np.isin(marks, list(b"]}")).view(np.int8)
    return bool(np.cumsum(steps[outside_strings], dtype=np.int32).max() > limits.JSON_DEPTH)
