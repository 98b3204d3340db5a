"""Runs together with the tasks and stages that their outcome rests on."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator

from graphs.models import Read, Run, Version
from lineage_core import limits
from lineage_core.batches import batches

Families = dict[Run, list[Run]]


def families(heads: Iterable[Run]) -> Families:
    """Each comes first in its own. It takes a query for each generation, however many they are.

    A task that was tried again is left out. A run that a stage names is taken in if it did not
    complete.
    """
    found = _descendants(heads)
    named = _unfinished({run.openlineage_id for family in found.values() for run in family} - {""})
    retried = set(_retried(found.values()))
    return {
        head: [
            head,
            *(task for task in tasks if task not in retried),
            *(named[run.openlineage_id] for run in (head, *tasks) if run.openlineage_id in named),
        ]
        for head, *tasks in found.values()
    }


def _descendants(heads: Iterable[Run]) -> Families:
    found = {head: [head] for head in heads}
    level = {head.uid: [head] for head in found}
    for _ in range(limits.RUN_GENERATIONS):
        below = defaultdict[str, list[Run]](list)
        for batch in batches(level):
            children = Run.objects.filter(parent__uid__in=batch).select_related("job", "backfill")
            for child in children.defer("stack_trace"):
                for head in (head for head in level[str(child.parent_id)] if head != child):
                    found[head].append(child)
                    below[child.uid].append(head)
        level = below
    return found


def _unfinished(uids: Collection[str]) -> dict[str, Run]:
    runs = Run.objects.exclude(state=Run.State.COMPLETE).select_related("job", "backfill")
    return {run.uid: run for batch in batches(uids) for run in runs.filter(uid__in=batch)}


def _retried(found: Iterable[list[Run]]) -> Iterator[Run]:
    """Mapped tasks share a job, so a later one counts only if it took up all of the same work."""
    alike = defaultdict[Hashable, list[Run]](list)
    for head, *tasks in found:
        for task in sorted(tasks, key=lambda task: (task.at, task.uid)):
            alike[head, task.job_id, task.interval].append(task)
    tries = [runs for runs in alike.values() if not all(run.is_complete for run in runs[:-1])]
    work = defaultdict[int, set[Hashable]](set)
    for batch in batches(run.pk for runs in tries for run in runs):
        for side in (Read.objects, Version.objects):
            for run, dataset in side.filter(run__in=batch).values_list("run", "dataset"):
                work[run].add((side.model, dataset))
    for runs in tries:
        for after, task in enumerate(runs, 1):
            if not task.is_complete and any(work[task.pk] <= work[r.pk] for r in runs[after:]):
                yield task
