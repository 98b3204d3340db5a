"""What the demo's home page suggests."""

from typing import NamedTuple

from django.urls import reverse
from django.utils.http import urlencode

from triage.models import Incident, OffValue, Trace


class Suggestion(NamedTuple):
    question: str
    hint: str
    url: str


def suggestions() -> list[Suggestion]:
    """Less any whose subject is gone."""
    traces = Trace.objects.order_by("work").only("pk")
    east = traces.filter(run__name="late_arrival", key=["east"]).first()
    revenue = traces.filter(
        run__job__name="payments", pk__in=OffValue.objects.values("trace")
    ).first()
    rates = Incident.objects.order_by("pk").first()
    every = [
        ("East looks low", "Find the stage, the rows and the owner.", _url(east)),
        ("The 06:10 rates were wrong", "Pause, tell the owners, replay and close.", _url(rates)),
        ("Yesterday's revenue is down", "A fault, or a normal day?", _url(revenue)),
        ("Can I change amount_cents?", "See who would break.", _search("amount_cents")),
        ("What became of order 1042?", "Search takes keys and ids too.", _search("1042")),
        ("What does the lineage miss?", "Each blind spot has its fix.", reverse("coverage")),
    ]
    return [Suggestion(*each) for each in every if each[-1]]


def _url(subject: Trace | Incident | None) -> str:
    return subject.get_absolute_url() if subject else ""


def _search(q: str) -> str:
    return f"{reverse('search')}?{urlencode({'q': q})}"
