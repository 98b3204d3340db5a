"""What lies upstream of an incident, and what changed there around its onset."""

from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import NamedTuple
from uuid import UUID

from graphs.analysis.changes import Change
from graphs.analysis.timeline import NEVER
from graphs.analysis.versions import Node
from graphs.models import Dataset
from graphs.selectors.changes import changes_around
from graphs.selectors.lineage import Direction, Lineage
from triage.models import Incident
from triage.selectors.causes import causes_of, starts_of

BEFORE, AFTER = timedelta(days=3), timedelta(hours=6)
DATASETS_EXAMINED = 200
_DAWN = datetime.min.replace(tzinfo=UTC)


class UpstreamChange(NamedTuple):
    dataset: Dataset
    steps: int
    change: Change


class Origins:
    def __init__(self, incident: Incident) -> None:
        self._starts = starts_of(causes_of(incident).filter(by_hand=False))
        self.onset = min((start.at for start in self._starts), default=None)

    @cached_property
    def lineages(self) -> list[Lineage]:
        """Of the bad versions; and today's, of bad datasets that have none."""
        nodes: set[Node] = {start.node for start in self._starts}
        return [
            Lineage.of_nodes((node for node in nodes if not node.is_unrecorded), Direction.UP),
            Lineage.today_of((node.dataset for node in nodes if node.is_unrecorded), Direction.UP),
        ]

    @property
    def left_out(self) -> int:
        return max(len(self._nearest_first) - DATASETS_EXAMINED, 0)

    @cached_property
    def changes(self) -> list[UpstreamChange]:
        """The oldest first."""
        if self.onset is None:
            return []
        steps = dict(self._nearest_first[:DATASETS_EXAMINED])
        datasets = Dataset.objects.in_bulk(steps)
        onset = min(max(self.onset, _DAWN + BEFORE), NEVER - AFTER)  # An event may give any time.
        found = changes_around(list(steps), onset - BEFORE, onset, onset + AFTER)
        changes = (UpstreamChange(datasets[id_], steps[id_], change) for id_, change in found)
        return sorted(
            changes, key=lambda c: (c.change.at, -c.steps, c.dataset.full_name, c.change[1:3])
        )

    @cached_property
    def _nearest_first(self) -> list[tuple[UUID, int]]:
        """Today's graph counts too: an input whose run failed has no version in the lineage."""
        today = Lineage.today_of((start.node.dataset for start in self._starts), Direction.UP)
        steps: dict[UUID, int] = {}
        for lineage in (today, self.lineages[0]):
            for node, depth in lineage.reached.depth.items():
                steps[node.dataset] = min(depth, steps.get(node.dataset, depth))
        return sorted(steps.items(), key=lambda item: item[::-1])
