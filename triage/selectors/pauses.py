"""What a pause would stop, and how each hold has fared."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum
from uuid import UUID

from django.db.models import Q, QuerySet

from graphs.analysis.timeline import NEVER, Status
from graphs.models import Dataset, Version
from lineage_core.batches import batches
from triage.models import GateAsk, Pause
from triage.selectors.downstream import Downstream

_CLOCK_SKEW = timedelta(minutes=1)  # A write's time is the job's, and a passage's the server's.


class State(StrEnum):
    REQUESTED = "requested"
    SEEN = "seen"
    NEVER_ASKS = "never_asks"
    LOG_ONLY = "log_only"
    LET_THROUGH = "let_through"
    PUBLISHED_ANYWAY = "published_anyway"

    @property
    def words(self) -> str:
        return {
            State.SEEN: "seen by the job",
            State.NEVER_ASKS: "never asks the gate",
            State.LOG_ONLY: "only logs what the gate says",
            State.PUBLISHED_ANYWAY: "published in spite of it",
        }.get(self, self.replace("_", " "))

    @property
    def stops_it(self) -> bool:
        """Whether the pause can be counted on."""
        return self in (State.REQUESTED, State.SEEN, State.LET_THROUGH)


@dataclass(frozen=True)
class Held:
    pause: Pause
    state: State
    in_spite: list[UUID]
    """The versions that were published without leave."""


def pausable(downstream: Downstream) -> list[Dataset]:
    """All of it, whether or not it has a suspect version yet. It needs no worker."""
    wanted = {node.dataset for node in downstream.reached.depth} - downstream.reported.keys()
    found = Dataset.objects.filter(incidental=False)
    return [each for batch in batches(wanted) for each in found.filter(pk__in=batch)]


def active_pauses() -> QuerySet[Pause]:
    """The longest held first."""
    found = Pause.objects.active().select_related("dataset", "incident")
    return found.order_by("paused_at", "dataset__name", "pk")


def gate_habits(datasets: Iterable[UUID]) -> dict[UUID, State]:
    """What would become of a hold on each."""
    habits = dict.fromkeys(datasets, State.NEVER_ASKS)
    for batch in batches(list(habits)):
        asks = GateAsk.objects.filter(dataset__group__in=batch).order_by("at")
        for group, log_only in asks.values_list("dataset__group", "log_only"):
            habits[group] = State.LOG_ONLY if log_only else State.REQUESTED
    return habits


def fared(pauses: Iterable[Pause]) -> list[Held]:
    wanted, writes = list(pauses), defaultdict(list)
    habits = gate_habits(pause.dataset.group_id for pause in wanted)
    since = min((pause.paused_at for pause in wanted), default=NEVER)
    later = Q(written_at__gt=since) | Q(run__streaming=True, run__at__gt=since)
    published = Version.objects.writes().filter(later, status=Status.PUBLISHED)
    for batch in batches(habits):
        found = published.filter(dataset__group__in=batch).order_by("run__at", "uid")
        for group, at, uid in found.values_list("dataset__group", "run__at", "uid"):
            writes[group].append((at, uid))

    def held(pause: Pause) -> Held:
        group = pause.dataset.group_id
        in_spite, state = _without_leave(pause, writes[group]), habits[group]
        if in_spite:
            state = State.PUBLISHED_ANYWAY
        elif state != State.LOG_ONLY and (pause.let_through or pause.seen_at):
            state = State.LET_THROUGH if pause.let_through else State.SEEN
        return Held(pause, state, in_spite)

    return list(map(held, wanted))


def _without_leave(pause: Pause, writes: Iterable[tuple[datetime, UUID]]) -> list[UUID]:
    """Each time that a job is let through excuses the next write, and no more."""
    passages, used, found = [datetime.fromisoformat(at) for at in pause.let_through], 0, []
    for at, uid in writes:
        if pause.paused_at < at < (pause.resumed_at or NEVER):
            if used < len(passages) and passages[used] - _CLOCK_SKEW <= at:
                used = max(used + 1, bisect_right(passages, at))
            else:
                found.append(uid)
    return found
