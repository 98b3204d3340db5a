"""Names that probably stand for one dataset. These are only ever suggested."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple
from unicodedata import normalize

from graphs.analysis.names import Name

_SCHEMES = {"postgresql": "postgres", "gcs": "gs", "abfs": "abfss", "mssql": "sqlserver"}
_DEFAULT_PORT = re.compile(r":(?:1433|1521|3306|5432|5439|8020|9092)$")


class Lookalike(NamedTuple):
    dataset: Name
    same_as: Name
    reason: str


def lookalikes(written: Mapping[Name, bool]) -> Iterator[Lookalike]:
    """`written` tells of each name whether any run writes it. The better name to keep is second."""
    spellings, namesakes = defaultdict(list), defaultdict(list)
    for name in sorted(written, key=lambda name: (not written[name], name)):
        spellings[_plain(name)].append(name)
    for plain, (best, *others) in spellings.items():
        namesakes[plain.namespace.partition("://")[0], plain.name].append(best)
        for other in others:
            yield Lookalike(
                other, best, "They differ only in letter case, quotes, slashes or port."
            )
        parts = plain.name.split(".")
        for start in range(1, len(parts) if "/" not in plain.name else 0):
            for short in spellings.get(Name(plain.namespace, ".".join(parts[start:])), ())[:1]:
                if not (written[short] and written[best]):
                    yield Lookalike(short, best, "One name leaves out the database or schema.")
    for best, *others in namesakes.values():
        if written[best] and not any(written[other] for other in others):
            for other in others:
                yield Lookalike(other, best, "The name is the same, and only one host is written.")


def _plain(name: Name) -> Name:
    scheme, mark, host = name.namespace.casefold().rstrip("/").partition("://")
    host = _DEFAULT_PORT.sub("", host.rpartition("@")[2]).replace("127.0.0.1", "localhost")
    bare = re.sub(r'["`\[\]]', "", normalize("NFC", name.name).casefold()).strip("/ ")
    return Name(_SCHEMES.get(scheme, scheme) + mark + host, bare)
