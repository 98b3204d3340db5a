"""Why an answer may not be all there is."""

from typing import NamedTuple

from graphs.models import Import
from graphs.selectors.events import events_waiting
from lineage_core.models import Work
from lineage_core.wording import count

PASSING = ("marking", "events_waiting", "imports_waiting")


class Gap(NamedTuple):
    code: str
    message: str


def imports_waiting() -> int:
    return Import.objects.filter(work__in=Work.objects.unfinished()).count()


def backlog() -> list[Gap]:
    """What has been accepted and is not yet in the graph.

    Ask before reading the graph. What a worker takes in between the two would be in neither.
    """
    imports = imports_waiting()
    return [
        Gap(f"{what}s_waiting", f"Not yet in the graph: {count(waiting, what)}.")
        for what, waiting in {"event": events_waiting(), "import": imports}.items()
        if waiting
    ]
