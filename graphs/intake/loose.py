import json
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime

from graphs.analysis.names import Name
from lineage_core import limits
from lineage_core.addresses import is_web_address


class Loose:
    """JSON from a sloppy producer. Whatever is absent, null or of the wrong type reads as empty."""

    __slots__ = ("value",)

    def __init__(self, value: object = None) -> None:
        self.value = value

    def __bool__(self) -> bool:
        return self.value is not None

    def __getitem__(self, field: str) -> "Loose":
        value = self.value.get(field) if isinstance(self.value, dict) else None
        return _NOTHING if value is None else Loose(value)

    def __iter__(self) -> Iterator["Loose"]:
        """A lone item counts as a list of one."""
        if isinstance(self.value, list):
            return (Loose(item) for item in self.value if item is not None)
        return iter(() if self.value is None else (self,))

    def items(self) -> Iterator[tuple[str, "Loose"]]:
        fields = self.value.items() if isinstance(self.value, dict) else ()
        return ((field, Loose(value)) for field, value in fields if value is not None)

    @property
    def text(self) -> str:
        return _text(self.value)

    @property
    def word(self) -> str:
        return self.text.strip().upper()

    @property
    def as_shown(self) -> str:
        return self.value if isinstance(self.value, str) else json.dumps(self.value)

    @property
    def flag(self) -> bool | None:
        return {"true": True, "false": False}.get(str(self.value).lower())

    @property
    def count(self) -> int | None:
        digits = self.text.removesuffix(".0")
        fits = digits.isdecimal() and len(digits) < 20 and int(digits) <= limits.COUNT
        return int(digits) if fits else None

    @property
    def url(self) -> str:
        return self.text if is_web_address(self.text) else ""

    @property
    def moment(self) -> datetime | None:
        """In UTC, as which a time with no offset is read."""
        with suppress(ValueError, OverflowError):
            moment = datetime.fromisoformat(self._iso)
            return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
        return None

    @property
    def lacks_offset(self) -> bool:
        return self.moment is not None and datetime.fromisoformat(self._iso).tzinfo is None

    @property
    def name(self) -> Name | None:
        """Column lineage asks this of every edge, so it makes no objects that it can spare."""
        told = self.value if isinstance(self.value, dict) else {}
        namespace, name = _text(told.get("namespace")), _text(told.get("name"))
        fits = max(len(namespace), len(name)) <= limits.LONG_NAME_LENGTH
        return Name(namespace, name) if fits and namespace.strip() and name.strip() else None

    @property
    def _iso(self) -> str:
        """Java may add its zone's name, in brackets."""
        return self.value.strip().upper().partition("[")[0] if isinstance(self.value, str) else ""


_NOTHING = Loose()  # Most of what is asked for is absent.


def _text(value: object) -> str:
    return value if type(value) is str else str(value) if type(value) in (int, float) else ""
