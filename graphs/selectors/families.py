"""Runs together with the tasks and stages within them."""

from collections import defaultdict
from collections.abc import Iterable

from graphs.models import Run
from lineage_core import limits
from lineage_core.batches import batches


def families(heads: Iterable[Run]) -> dict[Run, list[Run]]:
    """Each comes first in its own. It takes a query for each generation, however many they are."""
    found = {head: [head] for head in heads}
    level = {head.uid: [head] for head in found}
    for _ in range(limits.RUN_GENERATIONS):
        below = defaultdict[str, list[Run]](list)
        for batch in batches(level):
            children = Run.objects.filter(parent__uid__in=batch).select_related("job")
            for child in children.defer("stack_trace"):
                for head in (head for head in level[str(child.parent_id)] if head != child):
                    found[head].append(child)
                    below[child.uid].append(head)
        level = below
    return found
