"""The derivations of versions."""

from collections.abc import Iterable
from threading import Lock
from typing import Any
from uuid import UUID

from cachetools import LRUCache
from django.db.models import CharField, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce

from graphs.analysis.derivations import Derivation
from graphs.models import Document, Version
from lineage_core.batches import batches

# A stage or artifact may add one to a version from events. It then outranks the events' own.
_DERIVED = Version.objects.exclude(derivation=None).order_by("from_events", "uid")

_EDGES_KEPT = 1_000_000  # Some 50 MB.
_recent = LRUCache[str, Derivation](_EDGES_KEPT, lambda made: min(made.size, _EDGES_KEPT))
_lock = Lock()


def derivation_at(version: str = "") -> Coalesce:
    """The digest for the version at this path: its own, else that of its whole or a part."""
    akin = _DERIVED.filter(whole=OuterRef(f"{version}whole")).values("derivation")
    return Coalesce(f"{version}derivation", Subquery(akin[:1]), output_field=CharField())


def digests_of(versions: Iterable[UUID]) -> dict[UUID, str]:
    """By the id of each whole that has one."""
    found: QuerySet[Any] = _DERIVED.reverse().values_list("whole", "derivation")
    return {
        whole: digest
        for batch in batches(versions)
        for whole, digest in found.filter(whole__in=batch)
    }


def derivations(digests: Iterable[str]) -> dict[str, Derivation]:
    """A digest always means the same content, so what was read lately is not read again."""
    wanted, stored = set(digests), Document.objects.values_list("pk", "content")
    with _lock:
        found = {digest: _recent[digest] for digest in wanted if digest in _recent}
    for batch in batches(wanted - found.keys()):
        read = {digest: Derivation(content) for digest, content in stored.filter(pk__in=batch)}
        found |= read
        with _lock:
            _recent.update(read)
    return found


def derivation_of(version: Version) -> Derivation | None:
    return next(iter(derivations(digests_of([version.whole_id]).values()).values()), None)
