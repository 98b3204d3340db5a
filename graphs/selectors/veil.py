"""Which cells a reader may not see."""

import re
from collections.abc import Iterable
from functools import cached_property
from typing import Self

from django.http import HttpRequest
from rest_framework.request import Request

from graphs.analysis.derivations import is_among
from graphs.analysis.names import Name
from graphs.analysis.record import Stage
from graphs.models import Import
from graphs.selectors.sensitive import Sensitivity
from lineage_core.errors import Forbidden
from lineage_core.roles import RESPONDERS

HIDDEN = "[hidden]"

_REFUSED = "The reason may quote a sensitive cell, so only the sender and responders can read it."
# As `repr` writes text, perhaps cut short. What follows "column" or "mean" is a column's name.
_QUOTED = re.compile(r"""(column |mean )?(?<!\w)(['"])(?:\\.?|(?!\2)[^\\])*(?:\2|$)""")


class Veil:
    """It asks nothing of the database until it must, and nothing at all when lifted."""

    def __init__(self, *, lifted: bool = False) -> None:
        self._lifted, self._found = lifted, Sensitivity()

    @classmethod
    def of(cls, request: HttpRequest | Request | None) -> Self:
        """One for each request. An unknown reader is taken for a viewer."""
        if request is None:
            return cls()
        made = cls(lifted=getattr(request.user, "role", None) in RESPONDERS)
        kept: Self = vars(request).setdefault(f"_{cls.__name__}", made)
        return kept

    @cached_property
    def hides(self) -> bool:
        return not self._lifted and bool(self._found.tags)

    def among(self, dataset: Name, columns: Iterable[str]) -> set[str]:
        """The hidden ones. If the walk to the copies was cut short, that is all of them."""
        if not self.hides:
            return set()
        if not self._found.spread.complete:
            return set(columns)
        sensitive = self._found.by_dataset.get(dataset.id, ())
        return {column for column in columns if is_among(column, sensitive)}

    def holds(self, dataset: Name) -> bool:
        """Whether any of its columns is hidden."""
        found = self._found
        return self.hides and not (found.spread.complete and dataset.id not in found.by_dataset)

    def columns(self, *stages: Stage) -> set[str]:
        found = (self.among(Name(s.namespace, s.dataset), s.columns) for s in stages)
        return set[str]().union(*found)

    def hides_key(self, *stages: Stage) -> bool:
        return not self.columns(*stages).isdisjoint(c for s in stages for c in s.layout.key)

    def refuse_lookup(self, *stages: Stage) -> None:
        """Call this before looking for a key: whether it is there would give a cell away."""
        if self.hides_key(*stages):
            raise Forbidden(
                f"The key of {stages[0].name} is sensitive, so only responders and admins may "
                "look up or trace its rows."
            )

    def unquoted(self, message: str) -> str:
        """An import's warning, less the cells that it quotes."""
        if not (_QUOTED.search(message) and self.hides):
            return message
        return _QUOTED.sub(lambda found: found[0] if found[1] else HIDDEN, message)

    def refusal(self, upload: Import, reader: object) -> dict[str, str] | None:
        """It may quote any cell of any dataset. Whoever sent the files has those already."""
        error: dict[str, str] | None = upload.work.error
        if error and upload.sender != str(reader) and self.hides:
            return {"code": error["code"], "message": _REFUSED}
        return error
