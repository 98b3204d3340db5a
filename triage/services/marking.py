"""What the worker does: walk an incident's radius, and store marks, then pauses, then the plan."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from uuid import UUID

from graphs.analysis.forward import Touch
from graphs.analysis.names import id_for
from graphs.models import Dataset, Mark
from graphs.selectors.lineage import version_refs
from graphs.services.lock import give_way, record_lock
from graphs.services.marks import Changes, marks_set
from lineage_core.garbage import uncollected
from lineage_core.outages import outage_in
from lineage_core.planner import by_index
from lineage_core.progress import Progress
from triage.models import Marking
from triage.results import Group, ServedOutput
from triage.selectors.plan import plan_for
from triage.selectors.radius import Radius
from triage.selectors.served import ServedValues
from triage.services.following import marks_outdate, marks_outdate_all
from triage.services.log import SYSTEM, log
from triage.services.pauses import pause_extend
from triage.services.replay import steps_set
from triage.services.tracing.groups import row_group

logger = logging.getLogger(__name__)

_ADDED_NAMED = 20  # The marks themselves stay on record. Those withdrawn do not, so all are named.


def markings_catch_up(progress: Progress) -> None:
    """New incidents come first, and one that fails does not hold up the rest.

    Its error is raised at the end, so that the work is tried again and then parked.
    """
    failure = None
    waiting = Marking.objects.behind().order_by("-incident").values_list("pk", flat=True)
    for done, pk in enumerate(list(waiting)):
        if done:
            give_way()
        marking = Marking.objects.select_related("incident").get(pk=pk)
        try:
            _catch_up(marking, progress)
        except Exception as error:
            if outage_in(error):
                raise
            # A walk sees the record as it changes. If it did change, another walk is due anyway.
            logger.exception("The %s failed", marking)
            if Marking.objects.filter(pk=pk, revision=marking.revision).update(failed=True):
                failure = error
    if failure:
        raise failure


def _catch_up(marking: Marking, progress: Progress) -> None:
    """What contains the damage is stored first. The marking is behind until all of it is."""
    try:
        radius = _mark(marking, progress)
    finally:  # Pauses follow today's graph, so they need not fail with the walk.
        pause_extend(incident=marking.incident)
    if radius is None:
        return
    if marking.incident.is_open:
        progress(f"Marking {marking.incident}: planning the replay", 0.8)
        _plan(marking, radius)
        progress(f"Marking {marking.incident}: following rows", 0.9)
        _follow_rows(marking, radius)
    with record_lock():
        _store(marking, reached=marking.revision, failed=False)


def _store(marking: Marking, **fields: object) -> bool:
    """Says whether this walk may store what it found. Call this under the record's lock.

    It may not once a later walk has finished, or its incident has been closed or reopened.
    """
    same = Marking.objects.filter(pk=marking.pk, incident__outcome=marking.incident.outcome)
    current = same.filter(reached__lt=marking.revision)
    if (revision := current.values_list("revision", flat=True).first()) is None:
        return False
    current.update(**fields)
    if revision > marking.revision:  # A later walk may be under way, and this undoes its work.
        marks_outdate(marking.incident)
    return True


@uncollected()
def _mark(marking: Marking, progress: Progress) -> Radius | None:
    incident = marking.incident
    with by_index():
        radius = Radius(incident, progress)
        marks = radius.marks if incident.is_open else list(_aged(radius))
    facts = _facts(radius) if incident.is_open else {}
    with record_lock():
        if not _store(marking, **facts):
            return None
        changes = marks_set(incident=incident.pk, marks=marks)
        if incident.is_open:
            _log_changes(radius, changes)
    return radius


def _plan(marking: Marking, radius: Radius) -> None:
    with by_index():
        plan, graph = plan_for(radius), _graph(radius)
    with record_lock():
        if _store(marking, **graph):
            steps_set(incident=marking.incident, plan=plan, as_of=radius.walked_at)


def _follow_rows(marking: Marking, radius: Radius) -> None:
    served = ServedValues(radius)
    if served.basis != marking.served_basis:
        touches = served.touches()
        with record_lock():
            if _store(marking, served_basis=served.basis):
                marking.incident.groups.all().delete()
                found = list(_served(marking, touches))
                Marking.objects.filter(pk=marking.pk).update(served=found)


def _facts(radius: Radius) -> dict[str, object]:
    found = {start.cause.pk for start in radius.starts}
    return {
        "complete": radius.reached.complete,
        "onset": min((s.at for s in radius.starts if not s.cause.by_hand), default=None),
        "unresolved": [str(cause) for cause in radius.causes if cause.pk not in found],
    }


def _graph(radius: Radius) -> dict[str, object]:
    links: dict[tuple[UUID, UUID], bool] = defaultdict(bool)
    for link in radius.links:
        links[link.near.dataset, link.far.dataset] |= link.certain
    between = ([str(a), str(b), certain] for (a, b), certain in links.items() if a != b)
    return {"acyclic": radius.reached.acyclic, "links": sorted(between)}


def _aged(radius: Radius) -> Iterator[Mark]:
    """A mark that the walk no longer reaches stays, and lasts until its version is replaced."""
    for mark in Mark.objects.filter(incident=radius.incident.pk).select_related("dataset"):
        mark.lasts = (mark.lasts or mark.certainty) if radius.still_there(mark) else ""
        mark.last_good_id = (
            radius.last_good(mark.dataset.group_id) if mark.node in radius.nodes else None
        )
        mark.pk = None
        yield mark


def _log_changes(radius: Radius, changes: Changes) -> None:
    incident = radius.incident
    if changes.added:
        nearest = sorted(changes.added, key=lambda mark: mark.depth)[:_ADDED_NAMED]
        log(incident, SYSTEM, "mark.add", count=len(changes.added), outputs=_names(nearest))
    if changes.withdrawn:
        gone = changes.withdrawn
        log(incident, SYSTEM, "mark.withdraw", count=len(gone), outputs=_names(gone))
    if changes.added or changes.withdrawn:  # Another's plan or last good version may move.
        marks_outdate_all(
            written={m.dataset_id for m in changes.added + changes.withdrawn}, but=incident
        )


def _names(marks: Sequence[Mark]) -> list[str]:
    versions = version_refs(mark.node for mark in marks)
    datasets = Dataset.objects.in_bulk({mark.dataset_id for mark in marks})
    named = ((datasets[mark.dataset_id], versions.get(mark.node)) for mark in marks)
    return sorted(f"{name}@{version.name}" if version else str(name) for name, version in named)


def _served(marking: Marking, touches: Sequence[Touch]) -> Iterator[ServedOutput]:
    for touch in touches:
        stage, groups = touch.pair.stage, list[Group]()
        found = {"touched": touch.touched, "unknown": touch.doubtful, "untouched": touch.untouched}
        for status, ids in ((status, ids) for status, ids in found.items() if len(ids)):
            group = row_group(touch.pair, ids, status)
            group.pk, group.incident_id = (
                id_for("served", str(marking.pk), stage.uid, status),
                marking.pk,
            )
            group.save(force_insert=True)
            groups.append({"id": str(group.pk), "status": status, "count": len(ids)})
        yield {
            "namespace": stage.namespace,
            "dataset": stage.dataset,
            "version": stage.version,
            "pipeline": stage.pipeline,
            "run": stage.run,
            "stage": stage.name,
            "groups": groups,
        }
