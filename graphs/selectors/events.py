from datetime import datetime

from django.db.models import Q, QuerySet

from graphs.analysis import names
from graphs.models import Event, Rejection


def events(*, run_id: str = "") -> QuerySet[Event]:
    """The last received first; those of one run in their own order."""
    found = Event.objects.defer("body")
    if run_id:
        return found.filter(run_id=names.run_id(run_id)).order_by("at", "digest")
    return found.order_by("-pk")


def events_waiting() -> int:
    return Event.objects.filter(state=Event.State.WAITING).count()


def events_failed(since: datetime) -> int:
    """Those that were accepted and could not be folded, and either happened or came since."""
    failed = Event.objects.filter(state=Event.State.FAILED)
    return failed.filter(Q(at__gte=since) | Q(received_at__gte=since)).count()


def rejections() -> QuerySet[Rejection]:
    return Rejection.objects.order_by("-at", "pk")
