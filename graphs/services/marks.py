from collections.abc import Iterable
from typing import NamedTuple

from graphs.models import Mark
from lineage_core.batches import batches

_PLACE = ("dataset_id", "certainty", "depth", "via", "evidence", "columns")
_STANDING = ("lasts", "last_good_id")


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
    Mark.objects.bulk_create(
        changes.added + changes.altered,
        update_conflicts=True,
        unique_fields=["incident", "node"],
        update_fields=[*_PLACE, *_STANDING],
    )
    return changes


def marks_dismiss(*, incident: int, dismissed: bool) -> None:
    Mark.objects.filter(incident=incident).update(dismissed=dismissed)


def _differ(a: Mark, b: Mark) -> bool:
    return any(getattr(a, field) != getattr(b, field) for field in (*_PLACE, *_STANDING))
