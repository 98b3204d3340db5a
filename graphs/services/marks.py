from collections.abc import Iterable
from operator import attrgetter
from typing import NamedTuple

from graphs.models import Mark
from lineage_core import bulk
from lineage_core.batches import batches

_PLACE = ("dataset_id", "certainty", "depth", "via", "evidence", "columns")
_FIELDS = (*_PLACE, "lasts", "last_good_id")
_contents = attrgetter(*_FIELDS)


class Changes(NamedTuple):
    added: list[Mark]
    withdrawn: list[Mark]
    altered: list[Mark]


def marks_set(*, incident: int, marks: Iterable[Mark]) -> Changes:
    """Make these the incident's marks. Call this under the record's lock."""
    wanted = {mark.node: mark for mark in marks}
    known = {mark.node: mark for mark in Mark.objects.filter(incident=incident)}
    changes = Changes(
        added=[mark for node, mark in wanted.items() if node not in known],
        withdrawn=[mark for node, mark in known.items() if node not in wanted],
        altered=[m for node, m in wanted.items() if node in known and _differ(m, known[node])],
    )
    for batch in batches(mark.pk for mark in changes.withdrawn):
        Mark.objects.filter(pk__in=batch).delete()
    bulk.insert(changes.added)
    Mark.objects.bulk_create(
        changes.altered,
        update_conflicts=True,
        unique_fields=["incident", "node"],
        update_fields=_FIELDS,
    )
    return changes


def marks_dismiss(*, incident: int, dismissed: bool) -> None:
    Mark.objects.filter(incident=incident, dismissed=not dismissed).update(dismissed=dismissed)


def _differ(a: Mark, b: Mark) -> bool:
    return _contents(a) != _contents(b)
