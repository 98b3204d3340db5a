"""Makes JSON from outside fit to keep. It works on the text, which is many times faster."""

import json
import re

from lineage_core.addresses import without_passwords
from lineage_core.nesting import TooDeep, check_depth

_STRING = r'"(?:[^"\\]++|\\.)*+"'
_SECRET_WORDS = ("assword", "ASSWORD", "ecret", "ECRET")
_SECRET = f"(?:{'|'.join(_SECRET_WORDS)})"
_SECRET_FIELD = re.compile(rf'({_SECRET}"\s*:\s*){_STRING}')
_SECRET_PAIR = re.compile(
    rf'({_SECRET}"(?:\s*,\s*"\w+"\s*:\s*{_STRING}){{0,2}}?\s*,\s*"value"\s*:\s*){_STRING}'
)
_SECRET_IN_A_STRING = re.compile(rf'({_SECRET}\\"\s*:\s*\\")[^"\\]*+')
_NUL = re.compile(r"(\\\\)|\\u0000")


def scrubbed(value: object) -> bytes:
    """Canonical JSON with no passwords, and no NUL or lone surrogate, which no database holds."""
    try:
        text = json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    except RecursionError:
        raise TooDeep from None
    if "\\u0000" in text:
        text = _NUL.sub(lambda found: found[1] or "\N{SYMBOL FOR NULL}", text)
    check_depth(text)
    return without_secrets(text).encode(errors="replace")


def without_secrets(text: str) -> str:
    """Also blanks a field, or the value of a key, whose name ends in "password" or "secret"."""
    text = without_passwords(text)
    if not any(word in text for word in _SECRET_WORDS):
        return text
    text = _SECRET_IN_A_STRING.sub(r"\1***", text)
    return _SECRET_PAIR.sub(r'\1"***"', _SECRET_FIELD.sub(r'\1"***"', text))
