"""Pausing and resuming. Neither needs a worker."""

from collections.abc import Iterable, Sequence

from django.utils import timezone

from graphs.models import Dataset
from graphs.services.lock import record_lock
from lineage_core import bulk
from lineage_core.batches import batches
from lineage_core.planner import by_index
from triage.models import Incident, Pause
from triage.selectors.downstream import Downstream
from triage.selectors.pauses import pausable
from triage.services.log import SYSTEM, log, require_open
from triage.services.webhooks import webhooks_announce


@record_lock()
def incident_pause(
    *, incident: Incident, reason: str, actor: str, datasets: Sequence[Dataset] | None = None
) -> list[Dataset]:
    """Returns those that were not held already. All means also whatever turns up later."""
    require_open(incident)
    newly_all = datasets is None and not incident.pausing_all
    if newly_all:
        incident.pausing_all, incident.pausing_all_since = reason, timezone.now()
        incident.save()
    wanted = _all_downstream(incident) if datasets is None else datasets
    new = _besides(
        wanted, incident.pauses.filter(resumed_at=None).values_list("dataset__group", flat=True)
    )
    if new or newly_all:
        _pause(incident, new, reason, actor, all_downstream=datasets is None)
    return new


def pause_extend(*, incident: Incident) -> None:
    """To what has turned up downstream, bar what a person has resumed.

    It follows each change to the graph, so it walks before it takes the lock.
    """
    asked = Incident.objects.filter(pk=incident.pk).exclude(pausing_all="")
    if (before := asked.first()) is None:
        return
    wanted = _all_downstream(before)
    with record_lock():
        if now := asked.filter(pausing_all_since=before.pausing_all_since).first():
            settled = now.pauses.exclude(resumed_at__lt=now.pausing_all_since)
            if new := _besides(wanted, settled.values_list("dataset__group", flat=True)):
                _pause(now, new, now.pausing_all, SYSTEM, all_downstream=False)


@record_lock()
def incident_resume(
    *, incident: Incident, reason: str, actor: str, datasets: Sequence[Dataset] | None = None
) -> list[Dataset]:
    """Returns those that it held."""
    incident.refresh_from_db()
    pauses = list(incident.pauses.filter(resumed_at=None).select_related("dataset"))
    was_all = datasets is None and bool(incident.pausing_all)
    if datasets is not None:
        groups = {dataset.group_id for dataset in datasets}
        pauses = [pause for pause in pauses if pause.dataset.group_id in groups]
    elif was_all:
        incident.pausing_all = ""
        incident.save()
    for batch in batches(pause.pk for pause in pauses):
        Pause.objects.filter(pk__in=batch).update(resumed_at=timezone.now())
    resumed = _besides((pause.dataset for pause in pauses), ())
    if resumed or was_all:
        _announce(incident, "resume", resumed, reason, actor, datasets is None)
    return resumed


@by_index()
def _all_downstream(incident: Incident) -> list[Dataset]:
    return pausable(Downstream(incident))


def _besides(datasets: Iterable[Dataset], groups: Iterable[object]) -> list[Dataset]:
    """One name for each group of aliases."""
    left_out = set(groups)
    found = {each.group_id: each for each in datasets if each.group_id not in left_out}
    return sorted(found.values(), key=lambda dataset: dataset.full_name)


def _pause(
    incident: Incident, datasets: list[Dataset], reason: str, actor: str, *, all_downstream: bool
) -> None:
    told = {"incident": incident, "reason": reason, "actor": actor, "paused_at": timezone.now()}
    bulk.insert(Pause(dataset=dataset, **told) for dataset in datasets)
    _announce(incident, "pause", datasets, reason, actor, all_downstream)


def _announce(
    incident: Incident, what: str, datasets: list[Dataset], reason: str, actor: str, whole: bool
) -> None:
    named = [dataset.full_name for dataset in datasets]
    entry = log(incident, actor, f"incident.{what}", reason, datasets=named, all=whole)
    if datasets:
        webhooks_announce(incident=incident, what=what, datasets=datasets, entry=entry)
