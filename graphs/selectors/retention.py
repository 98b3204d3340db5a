"""What retention would remove and keep. A dry run shows this, and a real one does it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from enum import StrEnum
from functools import cached_property
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import Q, QuerySet
from django.template.defaultfilters import filesizeformat
from django.utils import timezone

from graphs.models import Retention, Run
from graphs.selectors import needs
from graphs.selectors.needs import Need, Why
from graphs.selectors.storage import Contents, by_kind, pipeline_of, runs_among
from graphs.signals import needs_wanted
from lineage_core.wording import count

_TELLING = list(Why)


class Part(StrEnum):
    ROWS = "rows"
    HISTORY = "history"

    @property
    def field(self) -> str:
        return f"{self}_expired_at"


class Entry(NamedTuple):
    """One part of a run that is past its days."""

    part: Part
    pipeline: UUID
    pk: int
    uid: str
    job: str
    name: str
    at: datetime
    rows: int
    links: int
    need: Need | None = None


class Plan:
    def __init__(self, trying: Retention | None = None) -> None:
        """`trying` stands in for its pipeline's policy."""
        self._policies = Retention.objects.select_related("job").in_bulk()
        self._policies |= {trying.pk: trying} if trying else {}
        now = timezone.now()
        self.cutoffs = {
            part: {
                job: now - timedelta(days)
                for job, policy in self._policies.items()
                if (days := getattr(policy, f"{part}_days"))
            }
            for part in Part
        }

    @cached_property
    def entries(self) -> list[Entry]:
        """The oldest first."""
        old = [entry for part in Part for entry in self._past_their_days(part)]
        with_rows = {entry.pk for entry in old if entry.part == Part.ROWS}
        found = list(self._needs({entry.pk for entry in old})) if old else []
        if leaving := with_rows - {need.run for need in found}:
            found += needs.inputs(leaving, self.cutoffs[Part.ROWS])
        kept: dict[tuple[Part, int], Need] = {}
        for need in sorted(found, key=lambda need: _TELLING.index(need.why)):
            for part in [Part.ROWS] if need.rows_only else Part:
                kept.setdefault((part, need.run), need)
        old.sort(key=lambda entry: (entry.at, entry.uid))
        return [entry._replace(need=kept.get((entry.part, entry.pk))) for entry in old]

    @property
    def expiring(self) -> list[Entry]:
        return [entry for entry in self.entries if not entry.need]

    def contents(self, expiring: Sequence[Entry] = ()) -> Contents:
        """Of these runs, and whatever is left of those that have expired."""
        rows, history = (
            runs_losing(part, expiring) | Run.objects.exclude(**{part.field: None}) for part in Part
        )
        return Contents(rows.filter(parent=None), history, self.cutoffs[Part.HISTORY])

    def _past_their_days(self, part: Part) -> Iterator[Entry]:
        if not (cutoffs := self.cutoffs[part]):
            return
        runs = Q(origin=Run.Origin.FOLDER, parent=None)
        runs |= Q(origin=Run.Origin.EVENTS) if part == Part.HISTORY else Q()
        old = Run.objects.filter(runs, at__lt=max(cutoffs.values()), **{part.field: None})
        old = old.annotate(pipeline=pipeline_of()).filter(pipeline__in=cutoffs)
        told = "pipeline", "pk", "uid", "job__name", "name", "at", "row_count", "link_count"
        entries = (Entry(part, *row) for row in old.values_list(*told))
        yield from (entry for entry in entries if entry.at < cutoffs[entry.pipeline])

    def _needs(self, old: set[int]) -> Iterator[Need]:
        runs = Run.objects.filter(runs_among(old))
        yield from needs.unsettled(runs)
        for job in set(runs.filter(origin=Run.Origin.FOLDER).values_list("job", flat=True)):
            yield from needs.references(self._policies[job].job, self.cutoffs[Part.ROWS].get(job))
        asked: list[tuple[Any, Any]] = needs_wanted.send(Plan, old=runs)
        yield from (need for _, theirs in asked for need in theirs)


class DryRun(NamedTuple):
    entries: list[Entry]
    bytes: dict[str, int]

    @property
    def expiring(self) -> list[Entry]:
        return [entry for entry in self.entries if not entry.need]

    @property
    def kept(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.need]

    @property
    def summary(self) -> str:
        losing = Counter(entry.part for entry in self.expiring)
        parts = [f"the {part} of {count(losing[part], 'run')}" for part in Part if losing[part]]
        size = self.bytes["total"]
        removed = " and ".join(parts) or ("what is left of older runs" if size else "nothing")
        frees = f", and free {filesizeformat(size)}" if parts or size else ""
        kept = len({entry.pk for entry in self.kept})
        needed = f" Past their days and still needed: {count(kept, 'run')}." if kept else ""
        return f"Retention would remove {removed}{frees}.{needed}"


def dry_run(of: Retention | None = None) -> DryRun:
    """Of every saved policy; or one pipeline's share, were this its policy."""
    plan = Plan(of)
    sizes = plan.contents(plan.expiring).sizes()
    entries = [entry for entry in plan.entries if not of or entry.pipeline == of.pk]
    return DryRun(entries, by_kind([sizes[of.pk]] if of else sizes.values()))


def runs_losing(part: Part, expiring: Sequence[Entry]) -> QuerySet[Run]:
    """A run folder's stages too."""
    runs = [entry.pk for entry in expiring if entry.part == part]
    folders = Run.objects.filter(runs_among(runs), origin=Run.Origin.FOLDER).values("uid")
    return Run.objects.filter(runs_among(runs) | Q(parent__in=folders, origin=Run.Origin.FOLDER))
