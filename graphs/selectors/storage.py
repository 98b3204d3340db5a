"""What runs hold, and how many bytes that takes. Whatever removes it goes by the same queries."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any, NamedTuple
from uuid import UUID

from django.db import connection
from django.db.models import (
    Exists,
    F,
    OuterRef,
    Q,
    QuerySet,
    Subquery,
    Sum,
    TextField,
    UUIDField,
)
from django.db.models.expressions import Combinable, RawSQL
from django.db.models.functions import Cast, Coalesce, Concat, Length

from graphs.models import (
    Assertion,
    Block,
    Document,
    Event,
    ExceptionRow,
    Job,
    LinkBlock,
    Retention,
    RowBlock,
    Run,
    StoredDiff,
    StoredProfile,
    Version,
)
from graphs.signals import piles_wanted
from lineage_core import limits
from lineage_core.errors import BacktrailError

ROWS_OF, LINKS_OF = "rows__version__run__parent", "edge__run__parent"
"""From an index row to its pipeline run."""


class Kind(StrEnum):
    ROWS = "rows"
    LINKS = "links"
    CACHES = "caches"
    EVENTS = "events"
    HISTORY = "history"


Sizes = dict[UUID | None, Counter[str]]
"""Bytes by pipeline and kind. Job and dataset events belong to no pipeline."""


class Pile(NamedTuple):
    """Database rows of one kind, which can simply be deleted."""

    kind: Kind
    items: QuerySet[Any]
    pipeline: Combinable
    size: Combinable


def pipeline_of(run: str = "") -> Coalesce:
    """The job of a run's furthest known ancestor. `run` is the path to it, such as `run__`."""
    generations = reversed(range(limits.RUN_GENERATIONS))
    return Coalesce(*(f"{run}{'parent__' * back}job" for back in generations))


def text_length(field: str) -> Coalesce:
    return Coalesce(Length(Cast(field, TextField())), 0)


def runs_among(ids: Collection[int]) -> Q:
    """However many: they travel as one parameter."""
    each = "json_each(%s)" if connection.vendor == "sqlite" else "json_array_elements_text(%s)"
    listed = f"SELECT CAST(value AS BIGINT) FROM {each}"
    return Q(pk__in=RawSQL(listed, [json.dumps(list(ids))]))


@dataclass(frozen=True)
class Contents:
    """The rows of some pipeline runs, and the history of some runs."""

    rows: QuerySet[Run]
    history: QuerySet[Run]
    cutoffs: Mapping[UUID, datetime] | None = None
    """By pipeline: newer history stays, whichever run it is of. None: it is all counted."""

    def aged(self, pipeline: str, at: str) -> Q:
        if self.cutoffs is None:
            return Q()
        jobs = defaultdict(list)
        for job, cutoff in self.cutoffs.items():
            jobs[cutoff].append(job)
        each = (Q(**{f"{pipeline}__in": ids, f"{at}__lt": cutoff}) for cutoff, ids in jobs.items())
        return Q(Q(pk__in=[]), *each, _connector=Q.OR)

    @property
    def piles(self) -> list[Pile]:
        asked: list[tuple[Any, Any]] = piles_wanted.send(Contents, contents=self)
        theirs = [pile for _, piles in asked for pile in piles]
        return [*self._events(), *self._exceptions(), self._passed_tests(), *theirs]

    def sizes(self) -> Sizes:
        """Less what they share with other runs. What they share among them counts once."""
        found: Sizes = defaultdict(Counter)
        for kind, items, pipeline, size in (*self.piles, *self._shared(), *self._derived()):
            by_pipeline = items.order_by().values(of=pipeline).annotate(bytes=Sum(size))
            for job, total in by_pipeline.values_list("of", "bytes"):
                found[job][kind] += total or 0
        for job, total in self._diffs():
            found[job][Kind.CACHES] += total
        return found

    def _events(self) -> Iterator[Pile]:
        """A stream never ends, but most of its events are soon spent."""
        runs = Run.objects.filter(uid=OuterRef("run_id")).values(of=pipeline_of())
        events = Event.objects.alias(pipeline=Subquery(runs))
        own = Exists(self.history.filter(uid=OuterRef("run_id")))
        folded = events.filter(own).exclude(state=Event.State.WAITING)
        spent = events.filter(~own, self.aged("pipeline", "at"), state=Event.State.SPENT)
        for items in [events] if self.cutoffs is None else [folded, spent]:
            yield Pile(Kind.EVENTS, items, Subquery(runs), Length("body"))

    def _exceptions(self) -> Iterator[Pile]:
        """A run that came as events has no other rows, so its exception rows are history."""
        for runs in (self.rows, self.history.filter(origin=Run.Origin.EVENTS)):
            items = ExceptionRow.objects.filter(backfill__run__in=runs)
            yield Pile(Kind.ROWS, items, pipeline_of("backfill__run__"), text_length("cells"))

    def _passed_tests(self) -> Pile:
        """Failures explain incidents. And one result stays, to tell a test from a consumer."""
        failed = Q(outcome=Assertion.Outcome.FAILED)
        others = Assertion.objects.filter(failed | Q(pk__lt=OuterRef("pk")), run=OuterRef("run"))
        items = Assertion.objects.filter(~failed, Exists(others), run__in=self.history)
        size = Length(Concat("name", "column", "expected", "actual"))
        return Pile(Kind.HISTORY, items, pipeline_of("run__"), size)

    def _shared(self) -> Iterator[Pile]:
        for kind, index, run in (Kind.ROWS, RowBlock, ROWS_OF), (Kind.LINKS, LinkBlock, LINKS_OF):
            users = index.objects.filter(block=OuterRef("pk")).order_by("pk")
            own = Exists(self.rows.filter(uid=OuterRef(run)))
            blocks = Block.objects.filter(Exists(users), ~Exists(users.filter(~own)))
            # A patch on it that stays would take over its rows.
            heirs = index.objects.filter(~own, block__base=OuterRef("pk"))
            blocks = blocks.filter(~Exists(heirs))
            first = Subquery(users.values(f"{run}__job")[:1], output_field=UUIDField())
            yield Pile(kind, blocks, first, Length("data"))
        runs = Run.objects.filter(sql=OuterRef("pk")).order_by("pk")
        own = Exists(self.history.filter(pk=OuterRef("pk")))
        queries = Document.objects.filter(Exists(runs), ~Exists(runs.filter(~own)))
        pipeline = Subquery(runs.values(of=pipeline_of())[:1])
        yield Pile(Kind.HISTORY, queries, pipeline, text_length("content"))

    def _derived(self) -> Iterator[Pile]:
        profiles = StoredProfile.objects.filter(run__in=self.rows)
        yield Pile(Kind.CACHES, profiles, F("run__job"), Length("data"))
        crashed = self.history.exclude(stack_trace="")
        yield Pile(Kind.HISTORY, crashed, pipeline_of(), Length("stack_trace"))

    def _diffs(self) -> Iterator[tuple[UUID, int]]:
        stages = Version.objects.filter(run__parent__id__in=self.rows.values("pk"))
        jobs = dict(stages.values_list("pk", "run__parent__job"))
        for ids, size in StoredDiff.objects.values_list("version_ids", Length("data")):
            if job := next((jobs[id_] for id_ in ids if id_ in jobs), None):
                yield job, size


def by_kind(sizes: Collection[Counter[str]]) -> dict[str, int]:
    kinds = {kind.value: sum(each[kind] for each in sizes) for kind in Kind}
    return kinds | {"total": sum(kinds.values())}


def retention_of(job: Job, **trying: int | None) -> Retention:
    """An unsaved copy, with any days that are to be tried."""
    saved = Retention.objects.filter(job=job).first()
    if saved or first_runs().filter(job=job).exists():
        return Retention(job=job, **(saved.days if saved else {}) | trying)
    above = Job.objects.filter(pk__in=job.runs.values(of=pipeline_of())).exclude(pk=job.pk).first()
    raise BacktrailError(
        f"{job} runs as part of {above}, whose retention covers it."
        if above
        else f"{job} has no runs from run folders or events, so it has nothing that could expire."
    )


def first_runs() -> QuerySet[Run]:
    """Those with no parent that is known."""
    parent = Run.objects.filter(uid=OuterRef("parent"))
    return Run.objects.filter(~Exists(parent), origin__in=[Run.Origin.FOLDER, Run.Origin.EVENTS])
