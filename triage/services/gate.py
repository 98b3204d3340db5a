"""May this dataset be published? A plain answer never waits for a writer or a worker."""

from collections import defaultdict
from collections.abc import Container, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import NamedTuple
from uuid import UUID

from django.utils import timezone
from django.utils.crypto import constant_time_compare

from graphs.analysis.names import Name
from graphs.models import Dataset
from graphs.services.lock import record_lock
from lineage_core import metrics
from lineage_core.locks import write_without_waiting
from triage.models import GateAsk, Incident, Pause
from triage.selectors.pauses import active_pauses
from triage.services.log import log

_NOTED_EVERY = timedelta(minutes=10)  # A job that waits asks again and again.


class Barrier(NamedTuple):
    pause: Pause
    let_through: str | None


@dataclass(frozen=True)
class Answer:
    name: Name
    known: bool
    barriers: list[Barrier]

    @property
    def open(self) -> bool:
        return all(barrier.let_through for barrier in self.barriers)

    @property
    def kind(self) -> str:
        if self.barriers:
            return "let_through" if self.open else "paused"
        return "open" if self.known else "unknown"

    @property
    def incidents(self) -> list[int]:
        return sorted({barrier.pause.incident_id for barrier in self.barriers})


def gate_ask(
    *,
    names: Sequence[Name],
    actor: str,
    by_job: bool,
    passes: Sequence[str] = (),
    override: str = "",
    log_only: bool = False,
    only_read: Container[Name] = (),
) -> list[Answer]:
    """A pause counts as seen only when a job asks, and about a dataset that it is to write."""

    def leave(incident: Incident) -> str | None:
        valid = any(constant_time_compare(each, incident.replay_pass) for each in passes)
        return "pass" if valid else "override" if override else None

    spellings = {name: [each.id for each in (name.on_s3, name) if each] for name in names}
    known = Dataset.objects.filter(pk__in={id_ for ids in spellings.values() for id_ in ids})
    groups, barriers = dict(known.values_list("pk", "group")), defaultdict(list)
    ids = {name: id_ for name, each in spellings.items() for id_ in each if id_ in groups}
    for pause in active_pauses().filter(dataset__group__in=groups.values()):
        barriers[pause.dataset.group_id].append(Barrier(pause, leave(pause.incident)))
    answers = [
        Answer(name, True, barriers[groups[ids[name]]]) if name in ids else Answer(name, False, [])
        for name in names
    ]
    written = [each for each in answers if each.known and each.name not in only_read]
    if passed := [barrier for each in written if each.open for barrier in each.barriers]:
        _let_through(passed, actor, override)
    if by_job:
        refused = [b.pause for each in written if not each.open for b in each.barriers]
        _note_asking({ids[each.name] for each in written}, refused, log_only)
    for each in answers:
        metrics.GATE_ANSWERS.labels(each.kind).inc()
    return answers


@record_lock()
def _let_through(barriers: Sequence[Barrier], actor: str, override: str) -> None:
    passed: dict[tuple[Incident, str | None], dict[int, Pause]] = defaultdict(dict)
    for pause, how in barriers:
        passed[pause.incident, how][pause.pk] = pause
    for (incident, how), pauses in passed.items():
        for pause in Pause.objects.filter(pk__in=pauses):
            pause.let_through.append(timezone.now().isoformat())
            pause.save(update_fields=["let_through"])
        named = sorted(pause.dataset.full_name for pause in pauses.values())
        log(incident, actor, f"gate.{how}", override if how == "override" else "", datasets=named)


def _note_asking(datasets: set[UUID], refused: Sequence[Pause], log_only: bool) -> None:
    now = timezone.now()
    noted = GateAsk.objects.filter(pk__in=datasets, at__gt=now - _NOTED_EVERY, log_only=log_only)
    new = sorted(datasets - set(noted.values_list("pk", flat=True)))
    unseen = [pause.pk for pause in refused if not pause.seen_at]

    def write() -> None:
        GateAsk.objects.bulk_create(
            [GateAsk(dataset_id=dataset, at=now, log_only=log_only) for dataset in new],
            update_conflicts=True,
            unique_fields=["dataset"],
            update_fields=["at", "log_only"],
        )
        Pause.objects.filter(pk__in=unseen, seen_at=None).update(seen_at=now)

    if new or unseen:
        write_without_waiting(write)
