"""Names, the ids that follow from them, and patterns over them."""

import fnmatch
import glob
import json
import re
import uuid
from functools import lru_cache
from typing import NamedTuple

_IDS = uuid.UUID("8d0c6a52-6f0b-4c5e-9a57-0e5b1f3c7d21")


def id_for(*names: str) -> uuid.UUID:
    """The same on every installation, whatever arrived first."""
    return uuid.uuid5(_IDS, json.dumps(names))


class Name(NamedTuple):
    """Of a dataset or a job. Both parts are opaque text, and letter case is never folded."""

    namespace: str
    name: str

    @property
    def id(self) -> uuid.UUID:
        return _id_of(self)

    @property
    def on_s3(self) -> "Name | None":
        """The same dataset, if this is one of Hadoop's spellings of S3."""
        if self.namespace.startswith(("s3a://", "s3n://")):
            return self._replace(namespace=f"s3://{self.namespace.partition('://')[2]}")
        return None


@lru_cache(maxsize=10_000)
def _id_of(name: Name) -> uuid.UUID:
    return id_for(*name)


class Pattern(NamedTuple):
    """`*` stands for any text. No other character is special."""

    namespace: str
    name: str

    def matches(self, name: Name) -> bool:
        namespace, own = _compiled(self)
        return bool(own.match(name.name) and namespace.match(name.namespace))

    @property
    def precision(self) -> tuple[bool, int, int]:
        """A whole name outranks a pattern, and a longer pattern a shorter."""
        namespace, name = (len(part.replace("*", "")) for part in self)
        return "*" not in self.name, name, namespace


@lru_cache(maxsize=10_000)
def _compiled(pattern: Pattern) -> list[re.Pattern[str]]:
    escaped = (glob.escape(part).replace("[*]", "*") for part in pattern)
    return [re.compile(fnmatch.translate(part)) for part in escaped]


def run_id(text: str) -> str:
    """Producers spell one UUID in either letter case. Any other id is opaque."""
    try:
        uuid.UUID(text)
    except ValueError:
        return text
    return text.lower()
