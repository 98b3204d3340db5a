"""What runs leave unsaid, and the jobs that have stopped saying anything."""

import json
import shlex
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from uuid import UUID

from django.db.models import Exists, OuterRef, Subquery, Window
from django.db.models.functions import RowNumber
from django.urls import reverse
from django.utils import timezone

from graphs.analysis.rhythm import WRITES_AVERAGED, Rhythm, has_stopped
from graphs.analysis.timeline import Status
from graphs.models import Criticality, Dataset, Run, Version
from graphs.selectors.derivations import derivation_at
from graphs.selectors.profiles import URGENCY
from graphs.selectors.revisions import Entry, Revision, revisions_in
from lineage_core.batches import batches
from lineage_core.wording import duration, some
from triage.selectors.blind_spots.inventory import AT_ONCE, Inventory, routine_writes
from triage.selectors.blind_spots.spots import Brief, Findings, Spot
from triage.selectors.pauses import State, gate_habits

_ROWLESS = Dataset.Kind.DASHBOARD, Dataset.Kind.METRIC, Dataset.Kind.MODEL
_A_COUNT = json.dumps({"outputFacets": {"outputStatistics": {"rowCount": 1234}}})
_A_COMMIT = json.dumps({"sourceCodeLocation": {"type": "git", "url": "URL", "version": "COMMIT"}})


def uncounted_runs(inventory: Inventory) -> Findings:
    """Each job's newest completed run. A stream never ends, and so has no total."""
    completed = routine_writes().filter(is_current=True, status=Status.PUBLISHED)
    written = completed.filter(run__streaming=False).exclude(lifecycle__in=["ALTER", "RENAME"])
    counted = Version.objects.filter(whole=OuterRef("whole"), row_count__isnull=False)
    rows = written.values_list("run__job", "run", "dataset__group", Exists(counted))
    newest, lacking = dict[UUID, int](), defaultdict[int, list[Brief]](list)
    for job, run, group, has_count in rows.order_by("run__at", "run"):
        if (dataset := inventory.filled_by(job, group)) and dataset.kind not in _ROWLESS:
            newest[job] = run
            lacking[run] += [] if has_count else [dataset]
    spots = [
        Spot(
            inventory.stages[job].subject(lacking[run]),
            f"Its last completed run gave no row count for {_listed(lacking[run])}.",
            "Add this to each output of its COMPLETE event.",
            send=_A_COUNT,
        )
        for job, run in newest.items()
        if lacking[run]
    ]
    return Findings(len(newest), spots)


def silent_jobs(inventory: Inventory) -> Findings:
    """A job that fails is not silent. Nor is the only writer of a dataset that is not yet due."""
    now, stages = timezone.now(), [stage for stage in inventory.stages.values() if stage.fills]
    writers = Counter(group for stage in stages for group in stage.fills)
    alone = inventory.among(group for group, number in writers.items() if number == 1)
    fresh = {dataset.id for dataset in alone if dataset.due_at and dataset.due_at > now}
    doubtful = [stage.id for stage in stages if fresh.isdisjoint(stage.fills)]
    examined, spots = len(stages) - len(doubtful), []
    for job, times in _last_runs(doubtful):
        last, gap = Rhythm.of(times)
        examined += bool(gap)
        if gap and has_stopped(times, now):
            missing = f"It ran every {duration(gap)}, and was last heard of {last:%F %R} UTC."
            fix = "Run it, or restore its reporting. If it is retired, accept this entry."
            subject = inventory.stages[job].subject()
            spots.append(Spot(subject._replace(key=(job, last)), missing, fix))
    return Findings(examined, spots)


def unversioned_changes(inventory: Inventory) -> Findings:
    """An entry lasts until the job reports another code version, and not just for one run."""
    derived = (
        routine_writes()
        .filter(status=Status.PUBLISHED, is_copy=False)
        .exclude(run__code_version="")
        .annotate(made=derivation_at())
        .filter(made__isnull=False)
    )
    same = {field: OuterRef(field) for field in ("dataset", "run__job", "run__code_version")}
    other = (
        derived.filter(**same).exclude(made=OuterRef("made")).order_by("-written_at").values("pk")
    )
    pairs = list(derived.filter(is_current=True).values_list("pk", Subquery(other[:1])))
    changed = (Entry(pk, earlier, is_change=True) for pk, earlier in pairs if earlier)
    spots = [
        spot
        for batch in batches(changed, AT_ONCE)
        for revision in revisions_in(batch)
        if (spot := _unversioned(revision, inventory))
    ]
    return Findings(len(pairs), spots)


def ungated_outputs(inventory: Inventory) -> Findings:
    filled = inventory.among(group for stage in inventory.stages.values() for group in stage.fills)
    critical = [each for each in filled if URGENCY[each.rank[0]] == Criticality.CRITICAL]
    habits = gate_habits(each.id for each in critical)
    spots = [
        Spot(
            each.subject,
            f"The job that writes it {habits[each.id].words}.",
            "Have it obey the gate: take log-only off."
            if habits[each.id] == State.LOG_ONLY
            else "Have it run this with a pipeline's token, and publish only on success.",
            send=shlex.join(["backtrail", "gate", *each.name]),
        )
        for each in critical
        if not habits[each.id].stops_it
    ]
    return Findings(len(critical), spots)


def _unversioned(revision: Revision, inventory: Inventory) -> Spot | None:
    """An incremental model reads itself on every run but a full one, and that is no change."""
    version, run, earlier = revision.version, revision.version.run, revision.earlier
    dataset, own = inventory.datasets.get(version.dataset.group_id), version.dataset.full_name
    columns = {c.target.name for c in revision.changes if not c.source or c.source.table != own}
    if not (dataset and columns and earlier):
        return None
    return Spot(
        dataset.subject._replace(
            key=(dataset.id, run.job_id, run.code_version),
            url=f"{reverse('version-diff', args=[version.uid])}?against={earlier.uid}",
        ),
        f"{run.job} changed how it makes {_listed(columns)}, and still reports the code version "
        f"{run.code_version}.",
        "Have it report the commit that it runs: in this job facet, or as a run's code_version.",
        send=_A_COMMIT,
    )


def _listed(things: Iterable[object]) -> str:
    return some(sorted(set(map(str, things))))


def _last_runs(jobs: Iterable[UUID]) -> Iterator[tuple[UUID, list[datetime]]]:
    place = Window(RowNumber(), partition_by="job", order_by="-at")
    for batch in batches(jobs, AT_ONCE):
        runs = Run.objects.ordinary().filter(job__in=batch, streaming=False).annotate(place=place)
        times = defaultdict(list)
        for job, at in runs.filter(place__lte=WRITES_AVERAGED).values_list("job", "at"):
            times[job].append(at)
        yield from times.items()
