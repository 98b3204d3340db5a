"""What may yet be built on an incident's data: today's graph, by column where it is narrowed."""

from collections import defaultdict
from functools import cached_property
from uuid import UUID

from graphs.analysis.columns import ANY, ColumnWalk
from graphs.analysis.reach import Reach
from graphs.analysis.versions import Node
from graphs.models import Dataset, Mark
from graphs.selectors.hops import StoredHops
from graphs.selectors.lineage import Direction, Lineage
from lineage_core.batches import batches
from triage.models import Incident
from triage.selectors.causes import bad_columns


class Downstream:
    def __init__(self, incident: Incident) -> None:
        self._incident, self._hops = incident, StoredHops(upstream=False)

    @cached_property
    def reported(self) -> dict[UUID, set[str]]:
        return bad_columns(self._incident)

    @property
    def is_narrowed(self) -> bool:
        return any(ANY not in columns for columns in self.reported.values())

    @cached_property
    def reached(self) -> Reach[Node]:
        if not self.is_narrowed:
            return self._whole
        starts = ((Node(id_, id_), name) for id_, names in self._starts.items() for name in names)
        return ColumnWalk(starts, self._hops.today, upstream=False).tables

    @cached_property
    def ruled_out(self) -> list[Dataset]:
        """What only the narrowing keeps out."""
        spared = self._whole.depth.keys() - self.reached.depth.keys()
        found = Dataset.objects.filter(incidental=False)
        batched = (found.filter(pk__in=batch) for batch in batches(node.id for node in spared))
        return sorted((each for batch in batched for each in batch), key=lambda d: d.full_name)

    @cached_property
    def ruled_out_by_values(self) -> list[Dataset]:
        """Readers whose lineage tells no filter or join. Many producers leave those out."""
        if not (self.is_narrowed and self.ruled_out):
            return []
        doubtful = {
            hop.link.far.dataset
            for hop in self._hops.today(list(self.reached.depth))
            if hop.derivation and not hop.derivation.picks_rows
        }
        return [dataset for dataset in self.ruled_out if dataset.pk in doubtful]

    @cached_property
    def _whole(self) -> Reach[Node]:
        return Lineage.today_of(self._starts, Direction.DOWN).reached

    @cached_property
    def _starts(self) -> dict[UUID, set[str]]:
        """What was marked by hand counts before the worker has followed it."""
        found = defaultdict(set, {id_: {*columns} for id_, columns in self.reported.items()})
        by_hand = self._incident.causes.filter(by_hand=True)
        for named in (Mark.objects.filter(incident=self._incident.pk), by_hand):
            for group, columns in named.values_list("dataset__group", "columns").order_by():
                found[group].update(columns or [ANY])
        return found
