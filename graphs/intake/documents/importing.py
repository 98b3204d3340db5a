"""Records versions that came with their derivation, or gives it to versions that lack one."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import F, Q
from django.utils import timezone

from backtrail._columns.document import Document
from graphs.analysis.derivations import Derivation
from graphs.analysis.emitting import event_of, events_of
from graphs.analysis.names import run_id
from graphs.analysis.portable import Input, Portable, names_in, versions_in
from graphs.analysis.timeline import Status
from graphs.intake.documents.reading import BadDocument, as_kept
from graphs.intake.openlineage.fold import fold_batch, fold_waiting
from graphs.intake.openlineage.receive import event_in
from graphs.intake.scrub import scrubbed
from graphs.models import Event, Version
from graphs.selectors.derivations import derivations, digests_of
from graphs.selectors.versions import versions
from graphs.services.lock import record_lock
from lineage_core import bulk
from lineage_core.audit import audit
from lineage_core.batches import batches
from lineage_core.errors import Conflict
from lineage_core.namespaces import UNLIMITED, Limit
from lineage_core.wording import count, some

_CATCHING_UP_FOR = timedelta(seconds=20)
_TICK = timedelta(microseconds=1)
_NAMED_AT_ONCE = 2_000


class Outcome(StrEnum):
    RECORDED = "recorded"
    ATTACHED = "attached"
    KNOWN = "known"


class Imported(NamedTuple):
    version: Version
    outcome: Outcome
    edges: int | None
    """None where it came with no derivation."""

    def __str__(self) -> str:
        did = {"recorded": "Recorded", "attached": "Attached to", "known": "Already recorded"}
        size = "no derivation" if self.edges is None else count(self.edges, "column edge")
        return f"{did[self.outcome]} {self.version} in {self.version.dataset.namespace}: {size}"


def import_document(
    document: Document,
    *,
    actor: str,
    namespace: str = "",
    version: str = "",
    written_at: datetime | None = None,
    now: datetime | None = None,
    limit: Limit = UNLIMITED,
) -> list[Imported]:
    names, now = names_in(document, namespace), now or timezone.now()
    found = versions_in(document, names, now=now, version=version, written_at=written_at)
    limit.require((each.dataset.namespace for each in found.values()), "A version that it records")
    return import_versions(found.values(), actor=actor)


def import_versions(given: Iterable[Portable], *, actor: str) -> list[Imported]:
    """All or none. They can be queried when this returns."""
    wanted = [as_kept(each) for each in given]
    for (dataset, version), times in Counter(map(_key, wanted)).items():
        if times > 1:
            raise BadDocument(f"Two nodes stand for version {version!r} of {dataset.name!r}.")
    catch_up()
    return _import(wanted, actor)


def catch_up() -> None:
    """The version that a document is meant for may have been reported a moment ago."""
    fold_waiting(until=timezone.now() + _CATCHING_UP_FOR)


@record_lock()
def _import(wanted: list[Portable], actor: str) -> list[Imported]:
    known, shared = _recorded(wanted), _written_by_others(wanted)
    digests = digests_of(version.uid for version in known.values())
    stored, events, outcomes = derivations(digests.values()), [], dict[Input, Outcome]()
    for each in wanted:
        key = _key(each)
        if (version := known.get(key)) is None:
            outcomes[key] = Outcome.RECORDED
            # A document is no proof of a write. It must not hide a pipeline's from later readers.
            adds = not each.lifecycle and each.dataset.id in shared
            events += events_of(replace(each, lifecycle="ALTER") if adds else each)
        elif each.derivation and version.uid not in digests:
            outcomes[key] = Outcome.ATTACHED
            events.append(_attaching(each, version))
        elif each.derivation and not _same(each.derivation, stored[digests[version.uid]]):
            raise Conflict(
                f"{version} in {version.dataset.namespace} already has another derivation. "
                "A version is never overwritten: give this one a version of its own."
            )
    if events:
        _fold_now([event_in(scrubbed(event), actor) for event in events])
        changed = [str(each) for each in wanted if _key(each) in outcomes]
        audit(actor=actor, action="derivation.import", subject=some(changed), versions=len(changed))
        known = _recorded(wanted)
    return [
        Imported(
            known[_key(each)],
            outcomes.get(_key(each), Outcome.KNOWN),
            sum(map(len, each.derivation.inputs.values())) if each.derivation else None,
        )
        for each in wanted
    ]


def _fold_now(events: list[Event]) -> None:
    """Within the caller's transaction, so that no other import comes between check and write."""
    bulk.insert(events, ignore_conflicts=True)
    stored = Event.objects.values_list("pk", flat=True)
    for batch in batches(event.digest for event in events):
        fold_batch(list(stored.filter(digest__in=batch)))


def _attaching(made: Portable, version: Version) -> dict[str, Any]:
    """One more event of its own run. A stage or artifact instead joins a version of its name."""
    run, schema = version.run, version.schema.content if version.schema else made.schema
    told = Portable(version.dataset.full_name, "", version.written_at, made.derivation, (), schema)
    if not version.from_events:
        return event_of(replace(told, version=version.name, inputs=made.inputs, sql=made.sql))
    # Just after the run's last word, which may have held an empty facet.
    return event_of(replace(told, at=run.at + _TICK, job=run.job.full_name, run=run.uid), "OTHER")


def _recorded(wanted: Sequence[Portable]) -> dict[Input, Version]:
    """Under any alias, by the version's name or its run's id."""
    called = defaultdict[tuple[UUID, str], dict[UUID, Version]](dict)
    for batch in batches(wanted, _NAMED_AT_ONCE):
        names = {each.version for each in batch}
        rows = versions().filter(
            Q(name__in=names) | Q(run__uid__in=map(run_id, names)),
            dataset__group__members__in={each.dataset.id for each in batch},
            is_copy=False,
        )
        rows = rows.annotate(alias=F("dataset__group__members"))
        wholes = versions().prefetch_related("schema").filter(uid__in=rows.values("whole"))
        by_uid = {whole.uid: whole for whole in wholes}
        for alias, whole, *words in rows.values_list("alias", "whole__uid", "name", "run__uid"):
            for word in words:
                called[alias, run_id(word)][whole] = by_uid[whole]
    found = {}
    for each in wanted:
        # A failed attempt does not take up the name.
        namesakes = called[each.dataset.id, run_id(each.version)].values()
        failed = each.status == Status.FAILED
        fitting = [v for v in namesakes if (v.status == Status.FAILED) == failed]
        if fitting[1:]:
            raise Conflict(f"Several runs wrote {each}. Give the run's id as the version.")
        if fitting:
            found[_key(each)] = fitting[0]
    return found


def _written_by_others(wanted: Sequence[Portable]) -> set[UUID]:
    found = Version.objects.writes().exclude(run__job__in={each.writer.id for each in wanted})
    found = found.filter(dataset__group__members__in={each.dataset.id for each in wanted})
    return set(found.values_list("dataset__group__members", flat=True).distinct())


def _key(version: Portable) -> Input:
    return Input(version.dataset, version.version)


def _same(given: Derivation, stored: Derivation) -> bool:
    """The record may know of columns that the document leaves out."""
    return given.columns == stored.columns and set(given.edges) == set(stored.edges)
