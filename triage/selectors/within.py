"""The incidents that concern a limit's namespaces."""

from collections.abc import Sequence

from django.db.models import Q

from graphs.models import Mark
from graphs.selectors.within import named_within, require_datasets
from lineage_core.namespaces import Limit
from triage.models import Cause, Pause
from triage.selectors.causes import starts_of


def concerning(limit: Limit) -> Q:
    """Those that report, mark or have paused something there."""
    there = named_within(limit, "dataset__group")
    reported = Cause.objects.filter(there | limit.on("run__job__namespace"))
    found = reported, Mark.objects.filter(there), Pause.objects.filter(there)
    return Q(*(("pk__in", each.values("incident")) for each in found), _connector=Q.OR)


def require_causes(limit: Limit, causes: Sequence[Cause]) -> None:
    if limit:
        limit.require((cause.run.job.namespace for cause in causes if cause.run), "That run")
        named = {cause.dataset.group_id for cause in causes if cause.dataset}
        require_datasets(limit, named | {start.node.dataset for start in starts_of(causes)})
