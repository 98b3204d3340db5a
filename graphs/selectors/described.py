"""How much of the record has column lineage."""

from django.db.models import Count, QuerySet

from graphs.models import Dataset, Version
from graphs.selectors.derivations import derivation_at
from graphs.selectors.versions import versions

_SHOWN = 10


def share_derived() -> dict[str, int]:
    """The datasets that were ever `written`, and those `derived` in their newest version."""
    found = Dataset.objects.filter(incidental=False, latest__isnull=False)
    counts = {"written": Count("group", distinct=True)}
    derived = found.annotate(derivation=derivation_at("latest__")).exclude(derivation=None)
    return found.aggregate(**counts) | {"derived": derived.values("group").distinct().count()}


def newest_derived() -> QuerySet[Version]:
    """The last recorded first."""
    return (
        versions()
        .filter(dataset__incidental=False)
        .exclude(derivation=None)
        .order_by("-pk")[:_SHOWN]
    )
