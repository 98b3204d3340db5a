from dataclasses import dataclass

from django.db.models import QuerySet

from graphs.analysis.names import Name
from graphs.analysis.timeline import NEVER, Reading, Timeline
from graphs.models import Certainty, Dataset, Mark, Version
from graphs.selectors.history import StoredHistory
from graphs.selectors.lineage import certainty


@dataclass(frozen=True)
class Suspicion:
    known: bool
    certainty: str
    marks: list[Mark]

    @property
    def incidents(self) -> list[int]:
        return sorted({mark.incident for mark in self.marks})

    @property
    def last_good(self) -> Version | None:
        return self.marks[0].last_good if self.marks else None


def suspicion_of(name: Name, version: str = "") -> Suspicion:
    """Of what a reader meets now or, appends and partitions included, as of a version."""
    dataset = Dataset.objects.filter(pk=name.id).first()
    if dataset is None:
        return Suspicion(False, "", [])
    marks = Mark.objects.upheld().filter(dataset__group=dataset.group_id).order_by("-pk")
    if version:
        return _as_of(dataset, version, marks)
    lasting = list(marks.lasting())
    return Suspicion(True, Certainty.strongest(mark.lasts for mark in lasting), lasting)


def _as_of(dataset: Dataset, version: str, marks: QuerySet[Mark]) -> Suspicion:
    timeline = Timeline(StoredHistory().writes([dataset.group_id]).get(dataset.group_id, ()))
    reading = Reading("", NEVER, NEVER, version)
    if not timeline.named_by(reading):
        return Suspicion(False, "", [])
    seen = {timeline.writes[i].id: certain for i, certain in timeline.seen_by(reading).items()}
    met = [mark for mark in marks if mark.node in seen]
    each = (certainty(seen[mark.node] and mark.certainty == Certainty.CERTAIN) for mark in met)
    return Suspicion(True, Certainty.strongest(each), met)
