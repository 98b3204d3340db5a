"""Why an answer may not be all there is."""

from datetime import datetime, timedelta
from typing import NamedTuple

from django.db.models import Exists, OuterRef
from django.utils import timezone

from graphs.models import Import, Run
from graphs.selectors.events import events_failed, events_waiting
from lineage_core.models import Work
from lineage_core.wording import count

PASSING = ("marking", "events_waiting", "imports_waiting")
LATELY = timedelta(days=1)
"""Where no onset tells how far back a loss matters. By then a later run has said the same."""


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


def imports_refused(since: datetime) -> int:
    """The runs that were uploaded and refused, and have not come again."""
    failed = Work.objects.filter(status=Work.Status.FAILED, parked_at=None, created_at__gte=since)
    refused = Import.objects.filter(~Exists(Run.objects.filter(uid=OuterRef("run_uid"))))
    refused = refused.filter(work__in=failed)
    return refused.values("run_uid").distinct().count()


def losses(since: datetime) -> list[Gap]:
    """What was accepted, and will never be in the graph unless it is sent again."""
    every = [
        ("events_failed", events_failed(since), "event", "Events"),
        ("imports_refused", imports_refused(since), "uploaded run", "Run folders"),
    ]
    return [
        Gap(code, f"Could not be put in the graph: {count(lost, unit)}. The {page} page says why.")
        for code, lost, unit, page in every
        if lost
    ]


def unseen() -> list[Gap]:
    """What a walk of today's graph may be missing."""
    return backlog() + losses(timezone.now() - LATELY)
