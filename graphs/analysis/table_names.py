"""Which dataset a warehouse means by a table's name."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from unicodedata import normalize
from uuid import UUID

from graphs.analysis.names import Name

_QUOTES = re.compile(r'["`\[\]]')
_MOST_PARTS = 5  # Beyond any warehouse's qualification.


class TableNames:
    """The datasets of one namespace."""

    def __init__(self, groups: Mapping[Name, UUID]) -> None:
        """`groups` tells which names are aliases of each other."""
        self._groups = groups
        self._spelled = {name.name: name for name in groups}
        self._whole, self._ending = defaultdict(list), defaultdict(list)
        for name in sorted(groups):
            whole, *shorter = _endings(name.name)
            self._whole[whole].append(name)
            for ending in shorter:
                self._ending[ending].append(name)

    def matches(self, table: str) -> list[Name]:
        """The closest: spelled so; in another case or quotes; more qualified; less qualified."""
        if exact := self._spelled.get(table):
            return [exact]
        whole, *shorter = _endings(table)
        closest_first = (
            self._whole.get(whole),
            self._ending.get(whole),
            *map(self._whole.get, shorter),
        )
        found = next(filter(None, closest_first), [])
        return list({self._groups[name]: name for name in reversed(found)}.values())[::-1]

    def group_of(self, name: Name) -> UUID:
        return self._groups[name]


def namespaces_for(tables: Collection[str], catalog: Mapping[str, TableNames]) -> list[str]:
    """Those that could be meant. One that knows every name that any does outranks the rest."""
    known = {space: {*filter(names.matches, tables)} for space, names in catalog.items()}
    anywhere = set[str]().union(*known.values())
    possible = sorted(space for space, matched in known.items() if matched)
    return [space for space in possible if known[space] == anywhere] or possible


def _endings(name: str) -> list[str]:
    """Such as a.b.c, b.c and c. The dot in a file's name qualifies nothing."""
    plain = _QUOTES.sub("", normalize("NFC", name).casefold()).strip()
    if "/" in plain:
        return [plain]
    parts = re.split(r"[.:]", plain, maxsplit=_MOST_PARTS)
    return [".".join(parts[start:]) for start in range(len(parts))]
