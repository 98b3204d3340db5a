"""What has expired, for those who would have used it."""

from collections import defaultdict
from collections.abc import Iterable

from graphs.analysis.record import Expired
from graphs.models import Edge, Run
from lineage_core.batches import batches
from lineage_core.wording import some


def refuse_if_expired(run: Run, so: str) -> None:
    """Asks the database, so that the answer holds for as long as the record's lock does."""
    if at := Run.objects.values_list("rows_expired_at", flat=True).get(pk=run.pk):
        raise Expired(str(run), at, so)


def inputs_expired(runs: Iterable[int]) -> dict[int, str]:
    """A warning for each of these runs that read a version whose rows have expired."""
    lost = Edge.objects.of_versions().filter(source__run__rows_expired_at__isnull=False)
    told = "source__dataset__name", "source__name", "source__run__rows_expired_at"
    found = defaultdict(set)
    for batch in batches(runs):
        edges = lost.filter(target__whole__parts__run__in=batch)
        for run, dataset, version, at in edges.values_list("target__whole__parts__run", *told):
            found[run].add(f"{dataset}@{version} (on {at:%F})")
    return {
        run: f"Inputs have expired: {some(sorted(names))}. Check that they can still be read."
        for run, names in found.items()
    }
