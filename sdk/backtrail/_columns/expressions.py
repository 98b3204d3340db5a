"""The text of an expression, kept so that it differs exactly when the code does."""

import hashlib
from datetime import datetime

LENGTH = 2_000
_MOMENTS = ("%Y-%m-%d", "%Y%m%d", "%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S")


def mark(text: str) -> str:
    """In digits, so that whatever hides numbers hides it too."""
    return f"#{int.from_bytes(hashlib.sha256(text.encode(errors='replace')).digest()[:6])}"


def shortened(text: str) -> str:
    """A change in the part that is cut still shows."""
    return text if len(text) <= LENGTH else f"{text[: LENGTH - 20]}... {mark(text)}"


def undated(text: str, start: datetime | None, end: datetime | None) -> str:
    """A scheduler pastes each run's interval into its SQL, which is no change of code."""
    for name, moment in (("start", start), ("end", end)):
        for spelling in map(moment.strftime, _MOMENTS) if moment else ():
            for zone in ("", "Z", "+00:00"):
                text = text.replace(f"'{spelling}{zone}'", f"'{{{name}}}'")
    return text
