"""`/metrics`: what this process has counted, and what the database says of all of them."""

import hashlib
import logging
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from django.db import DatabaseError, InterfaceError
from django.db.models import Count, Min, QuerySet
from django.http import HttpResponse
from django.utils import timezone
from prometheus_client import REGISTRY, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from graphs.models import Event
from lineage_core.api.authentication import BearerAuthentication
from lineage_core.api.confinement import confined
from lineage_core.api.sessions import BrowserAuthentication
from lineage_core.api.views import IgnoresAccept
from lineage_core.models import Tally, Token, Work, Worker
from lineage_core.roles import EVERYONE
from lineage_core.tallies import BOUNDS
from lineage_core.work.registry import tasks
from triage.models import Incident, Pause

logger = logging.getLogger(__name__)

_OUTAGE = (DatabaseError, InterfaceError)

_scrapers: dict[bytes, Token] = {}


class RememberedBearer(BearerAuthentication):
    """Tokens are in the database. While it is down, one that was good here last time still is."""

    database_down = False

    def authenticate(self, request: Request) -> tuple[Token, None] | None:
        key = hashlib.sha256(request.headers.get("Authorization", "").encode()).digest()
        try:
            found = super().authenticate(request)
        except AuthenticationFailed:
            _scrapers.pop(key, None)
            raise
        except _OUTAGE:
            token = _scrapers.get(key)
            if token is None or (token.expires_at and token.expires_at <= timezone.now()):
                raise
            self.database_down = True
            return token, None
        if found:
            _scrapers[key] = found[0]
        return found


class Metrics(IgnoresAccept):
    authentication_classes = [RememberedBearer, BrowserAuthentication]
    roles = {"GET": EVERYONE}
    schema = None

    @confined  # Totals name nothing in any namespace.
    def get(self, request: Request) -> HttpResponse:
        # Waiting for the database a second time would outlast the scraper's patience.
        down = getattr(request.successful_authenticator, "database_down", False)
        text = generate_latest(REGISTRY) + generate_latest(_Stored(known_down=down))
        return HttpResponse(text, content_type="text/plain; version=0.0.4; charset=utf-8")


@dataclass
class _Stored(Collector):
    known_down: bool

    def collect(self) -> list[Metric]:
        """All or none: a zero in place of what could not be read would be an all-clear."""
        try:
            found = [] if self.known_down else [*_record(), *_backlog(), *_attempts()]
        except _OUTAGE as error:
            logger.warning("The database did not answer: %s", error)
            found = []
        return [_gauge("database_up", "Whether the database answered.", bool(found)), *found]


def _record() -> Iterator[Metric]:
    waiting = Event.objects.filter(state=Event.State.WAITING)
    failed = Event.objects.filter(state=Event.State.FAILED)
    yield _gauge("events_waiting", "Events stored and not yet folded.", waiting.count())
    yield _gauge("events_failed", "Events stored that could not be folded.", failed.count())
    yield _gauge("incidents_open", "Open incidents.", Incident.objects.open().count())
    yield _gauge("pauses", "Pauses in force.", Pause.objects.active().count())


def _backlog() -> Iterator[Metric]:
    now, due = timezone.now(), Work.objects.due()
    oldest = due.values_list("task").annotate(Min("due_at"))
    ages = {task: (now - since).total_seconds() for task, since in oldest}
    yield _gauge("workers", "Live workers.", Worker.objects.alive().count())
    yield _by_task("work_waiting", "Work that waits for a worker.", _counts(due))
    yield _by_task("work_running", "Work that a worker holds.", _counts(Work.objects.running()))
    yield _by_task("work_parked", "Work that waits for an admin.", _counts(Work.objects.parked()))
    yield _by_task("work_oldest_seconds", "The longest wait for a worker.", ages)


def _attempts() -> Iterator[Metric]:
    by_task: dict[str, list[Tally]] = defaultdict(list)
    for tally in Tally.objects.order_by("task", "outcome"):
        by_task[tally.task].append(tally)
    outcomes = CounterMetricFamily(
        "backtrail_work_attempts", "Attempts that have ended.", labels=["task", "outcome"]
    )
    durations = HistogramMetricFamily(
        "backtrail_work_seconds", "How long attempts took.", labels=["task"]
    )
    for task, tallies in by_task.items():
        for outcome in dict.fromkeys(each.outcome for each in tallies):
            outcomes.add_metric(
                [task, outcome], sum(t.count for t in tallies if t.outcome == outcome)
            )
        buckets = [
            (bound, sum(each.count for each in tallies if each.within <= float(bound)))
            for bound in (*map(str, BOUNDS), "+Inf")
        ]
        durations.add_metric([task], buckets, sum(each.seconds for each in tallies))
    yield from (outcomes, durations)


def _counts(work: QuerySet[Work]) -> dict[str, int]:
    return dict(work.values_list("task").annotate(Count("pk")))


def _gauge(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(f"backtrail_{name}", meaning, value)


def _by_task(name: str, meaning: str, values: Mapping[str, float]) -> Metric:
    family = GaugeMetricFamily(f"backtrail_{name}", meaning, labels=["task"])
    for task in sorted({*tasks, *values}):
        family.add_metric([task], values.get(task, 0))
    return family
