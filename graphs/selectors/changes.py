"""What happened to some datasets, and to the jobs that write them, in a period."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from datetime import datetime
from uuid import UUID

from django.db.models import QuerySet, Window
from django.db.models.functions import RowNumber

from graphs.analysis.changes import Change, Kind, Written, changes_in
from graphs.analysis.rhythm import WRITES_AVERAGED
from graphs.analysis.timeline import Status
from graphs.models import Assertion, Document, Run, Version

_WRITES_EXAMINED = 200  # Of each dataset, on either side of the moment that matters.
_ERROR_SHOWN = 200


def changes_around(
    datasets: Collection[UUID], since: datetime, moment: datetime, until: datetime
) -> Iterator[tuple[UUID, Change]]:
    own = Version.objects.filter(dataset__group__in=datasets)
    published = own.filter(status=Status.PUBLISHED)
    before, after = (
        published.filter(written_at__lte=moment),
        published.filter(written_at__gt=moment),
    )
    wanted = [
        *_first(before, "-written_at", _WRITES_EXAMINED + WRITES_AVERAGED),
        *_first(after.filter(written_at__lte=until), "written_at", _WRITES_EXAMINED),
    ]
    for dataset, writes in _by_dataset(wanted).items():
        # What a rarely written dataset last did still holds, however long ago that was.
        last_of_kind = {write.kind: write.at for write in writes if write.at <= moment}
        last = last_of_kind.get(Run.Kind.ORDINARY) or max(last_of_kind.values(), default=since)
        earliest = min(since, last)
        yield from ((dataset, each) for each in changes_in(writes, moment) if each.at >= earliest)
    yield from _failures(own, since, until)


def written(version: Version) -> Written:
    run, schema = version.run, version.schema
    columns = _columns(schema) if schema else None
    facts = (
        run.code_version,
        run.sql_id or run.sql_digest or None,
        version.row_count,
        columns,
        version.derivation_id,
    )
    return Written(version.written_at, run.uid, run.job_id, *facts, version.uid, run.kind)


def _first(versions: QuerySet[Version], order: str, most: int) -> QuerySet[Version]:
    """Of each kind, so that a long backfill does not crowd out the writes that are usual."""
    apart = "dataset__group", "run__kind"
    place = Window(RowNumber(), partition_by=apart, order_by=[order, "uid"])
    loaded = "written_at", "row_count", "schema", "derivation", "uid", "dataset__group"
    of_run = "uid", "job", "kind", "code_version", "sql", "sql_digest", "streaming"
    found = versions.annotate(place=place).filter(place__lte=most)
    return found.select_related("run", "dataset").only(*loaded, *(f"run__{f}" for f in of_run))


def _by_dataset(versions: list[Version]) -> dict[UUID, list[Written]]:
    schemas = Document.objects.in_bulk({version.schema_id for version in versions} - {None})
    found = defaultdict(list)
    for version in sorted(versions, key=lambda version: (version.written_at, version.uid)):
        if not version.run.streaming:
            version.schema = schemas.get(version.schema_id)
            found[version.dataset.group_id].append(written(version))
    return found


def _columns(schema: Document) -> dict[str, str]:
    return {column["name"]: column["type"] for column in schema.content}


def _failures(
    versions: QuerySet[Version], since: datetime, until: datetime
) -> Iterator[tuple[UUID, Change]]:
    writers = versions.filter(is_current=True).order_by("-dataset__group")
    writes = dict(writers.values_list("run__job", "dataset__group"))
    ended_badly = Run.State.FAILED, Run.State.ABORTED
    runs = Run.objects.filter(job__in=writes, state__in=ended_badly, at__range=(since, until))
    for run in runs.defer("stack_trace"):
        error = f": {run.error[:_ERROR_SHOWN]}" if run.error else "."
        how = {"failed": "failed"}.get(run.outcome, f"was {run.outcome}")
        yield writes[run.job_id], Change(run.at, Kind.FAILED, f"Its run {how}{error}", run.uid)
    tests = Assertion.objects.filter(
        dataset__group__in=versions.values("dataset__group"),
        outcome=Assertion.Outcome.FAILED,
        run__at__range=(since, until),
    )
    for dataset, at, name, run_id in tests.values_list(
        "dataset__group", "run__at", "name", "run__uid"
    ):
        yield dataset, Change(at, Kind.FAILED, f"Its test {name} failed.", run_id)
