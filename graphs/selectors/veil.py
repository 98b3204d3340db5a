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
from graphs.models import Import, Job
from graphs.selectors.sensitive import Sensitivity, column_tags
from graphs.selectors.within import rows_outside, stages_outside
from lineage_core.errors import Forbidden
from lineage_core.namespaces import ENTITIES, UNLIMITED, Limit
from lineage_core.roles import RESPONDERS

HIDDEN = "[hidden]"

_REFUSED = "The reason may quote a cell that is hidden from you. Ask the sender or an admin."
# As `repr` writes text, perhaps cut short. What follows "column" or "mean" is a column's name.
_QUOTED = re.compile(r"""(column |mean )?(?<!\w)(['"])(?:\\.?|(?!\2)[^\\])*(?:\2|$)""")


class Veil:
    """It hides sensitive cells unless lifted, and all cells outside its limit.

    It asks nothing of the database until it must, and nothing at all when lifted and unlimited.
    """

    def __init__(self, *, lifted: bool = False, limit: Limit = UNLIMITED) -> None:
        self._lifted, self.limit, self._found = lifted, limit, Sensitivity()

    @classmethod
    def of(cls, request: HttpRequest | Request | None) -> Self:
        """One for each request. An unknown reader is taken for a viewer."""
        if request is None:
            return cls()
        made = cls(
            lifted=getattr(request.user, "role", None) in RESPONDERS, limit=Limit.of(request.user)
        )
        kept: Self = vars(request).setdefault(f"_{cls.__name__}", made)
        return kept

    @property
    def hides(self) -> bool:
        return bool(self.limit) or self.hides_sensitive

    @cached_property
    def hides_sensitive(self) -> bool:
        return not self._lifted and column_tags().exists()

    def among(self, dataset: Name, columns: Iterable[str]) -> set[str]:
        """The sensitive ones. If the walk to the copies was cut short, that is all of them."""
        if not self.hides_sensitive:
            return set()
        if not self._found.spread.complete:
            return set(columns)
        sensitive = self._found.by_dataset.get(dataset.id, ())
        return {column for column in columns if is_among(column, sensitive)}

    def holds(self, dataset: Name) -> bool:
        """Whether any of its columns is sensitive, and hidden."""
        found = self._found
        return self.hides_sensitive and not (
            found.spread.complete and dataset.id not in found.by_dataset
        )

    def outside(self, *stages: Stage) -> list[str]:
        """Those of their namespaces that lie outside the limit."""
        of_parts = rows_outside(self.limit, [stage.id for stage in stages if stage.part_of])
        homes = {*of_parts.values(), *(stage.namespace for stage in stages)}
        return sorted(namespace for namespace in homes if namespace not in self.limit)

    def hides_pins(self, pipeline: Job) -> bool:
        """Its pinned periods are cells of its stages."""
        return bool(stages_outside(self.limit, [pipeline.pk]))

    def columns(self, *stages: Stage) -> set[str]:
        if self.outside(*stages):
            return {column for s in stages for column in (*s.columns, *s.layout.key)}
        found = (self.among(Name(s.namespace, s.dataset), s.columns) for s in stages)
        return set[str]().union(*found)

    def hides_key(self, *stages: Stage) -> bool:
        return not self.columns(*stages).isdisjoint(c for s in stages for c in s.layout.key)

    def refuse_lookup(self, *stages: Stage) -> None:
        """Call this before looking for a key: whether it is there would give a cell away."""
        self.limit.require(self.outside(*stages), f"The key of {stages[0].name}")
        if self.hides_key(*stages):
            raise Forbidden(
                f"The key of {stages[0].name} is sensitive, so only responders and admins may "
                "look up or trace its rows."
            )

    def refuse_entities(self) -> None:
        """An entity is little but its id, which is a key."""
        self.limit.require([ENTITIES], "Every entity")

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
