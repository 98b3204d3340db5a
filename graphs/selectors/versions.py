from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import TypeVar

from django.db.models import F, Q, QuerySet

from graphs.analysis.derivations import Derivation
from graphs.analysis.names import Name, run_id
from graphs.analysis.timeline import Status
from graphs.models import Certainty, Dataset, Mark, Run, Version
from graphs.selectors.derivations import derivation_of
from lineage_core.errors import BacktrailError, NotFound

T = TypeVar("T")

_NAMESAKES = 2_000  # A producer may give every write the same name.
_OFFERED = 100


class UnknownVersion(BacktrailError):
    code = "unknown_version"


def versions() -> QuerySet[Version]:
    return Version.objects.select_related("dataset", "run__job").defer("run__stack_trace")


def versions_of(dataset: Dataset) -> QuerySet[Version]:
    found = Version.objects.filter(dataset__group=dataset.group_id).writes().newest_first()
    return found.select_related("dataset", "run__job").defer("run__stack_trace")


def versions_offered(dataset: Dataset, chosen: Version | None) -> list[Version]:
    """For a menu: the newest, and the one that is chosen."""
    newest = list(versions_of(dataset)[:_OFFERED])
    return [*newest, chosen] if chosen and chosen not in newest else newest


def versions_named(*, namespace: str, dataset: str, version: str) -> list[Version]:
    """Under any alias, by the version's name or its run's id. Several, if a name was reused."""
    found = list(versions_called(Name(namespace, dataset), version))
    if not found:
        raise NotFound(f"There is no {_words(namespace, dataset, version)}.")
    writes = [each for each in found if not each.is_copy]
    return list({each.whole_id: each for each in writes or found}.values())


def version_named(**name: str) -> Version:
    first, *others = versions_named(**name)
    if others:
        raise BacktrailError(f"Several runs wrote {_words(**name)}. Give the run's id instead.")
    return first


def versions_taken(dataset: Name, version: str, openlineage_id: str) -> QuerySet[Version]:
    """Those that a stage or artifact would stand for, by its version's name or its run."""
    same = Q(name=version)
    if openlineage_id:
        same |= Q(run__uid=openlineage_id) | Q(run__openlineage_id=openlineage_id)
    found = Version.objects.filter(same, dataset__group__members=dataset.id, is_copy=False)
    return found.exclude(status=Status.FAILED)


def version_with_rows(*, namespace: str, dataset: str, version: str) -> Version:
    """The write of that name. Failing one, a source stage's copy, if the copies agree."""
    wholes = versions_called(Name(namespace, dataset), version).values("whole")
    with_rows = Version.objects.filter(whole__in=wholes, rows__isnull=False)
    order = "is_copy", F("run__rows_expired_at").desc(nulls_first=True), "pk"
    found, what = list(with_rows.order_by(*order)), _words(namespace, dataset, version)
    if not found:
        raise UnknownVersion(f"No rows are recorded of {what}. Import the run that wrote it first.")
    alike = [each for each in found if each.is_copy == found[0].is_copy]
    if len({each.fingerprint for each in alike}) > 1:
        raise BacktrailError(f"Several stages hold differing rows of {what}.")
    return found[0]


@dataclass(frozen=True)
class Described:
    """A version, with what run folders and artifacts add to it."""

    version: Version
    parts: list[Version]
    """Itself first."""
    namesakes: list[Version]
    marks: list[Mark]

    @property
    def suspicion(self) -> str:
        return Certainty.strongest(mark.certainty for mark in self.marks)

    @property
    def fingerprint(self) -> str | None:
        return _first(part.fingerprint for part in self.parts)

    @property
    def row_count(self) -> int | None:
        return _first(part.row_count for part in self.parts)

    @property
    def contract_version(self) -> str | None:
        return _first(part.contract_version for part in self.parts)

    @property
    def corrects(self) -> str | None:
        return _first(part.corrects for part in self.parts)

    @property
    def derivation(self) -> Derivation | None:
        return derivation_of(self.version)

    @property
    def stage_run(self) -> Run | None:
        """The stage of a run folder that holds its rows."""
        return next((p.run for p in self.parts if p.run.origin == Run.Origin.FOLDER), None)

    @property
    def rows_expired_at(self) -> datetime | None:
        return self.stage_run.rows_expired_at if self.stage_run else None

    @property
    def silent_mutation(self) -> bool:
        """Whether other content is known to have gone by its name."""
        return self.version.restated or any(
            _differ(part, other) for part in self.parts for other in self.parts + self.namesakes
        )

    @property
    def written_again(self) -> bool:
        return bool(self.namesakes)


def described(found: Iterable[Version]) -> list[Described]:
    wanted = list(found)
    same_name = Q(
        dataset__group__in={version.dataset.group_id for version in wanted},
        name__in={version.name for version in wanted},
        status=Status.PUBLISHED,
        is_copy=False,
    )
    parts, named, marks = defaultdict(list), defaultdict(list), defaultdict(list)
    marked = Mark.objects.upheld().filter(version__in=[version.whole_id for version in wanted])
    for mark in marked.order_by("incident"):
        marks[mark.node].append(mark)
    for other in versions().filter(whole__in=[version.uid for version in wanted]).order_by("uid"):
        parts[other.whole_id].append(other)
    for other in versions().filter(same_name).order_by("-written_at", "uid")[:_NAMESAKES]:
        named[other.dataset.group_id, other.name].append(other)

    def of(version: Version) -> Described:
        own = [version, *(part for part in parts[version.uid] if part != version)]
        is_write = version.status == Status.PUBLISHED and not version.is_copy
        others = named[version.dataset.group_id, version.name] if is_write else []
        namesakes = [other for other in others if other.whole_id != version.whole_id]
        return Described(version, own, namesakes, marks[version.whole_id])

    return list(map(of, wanted))


def describe(version: Version) -> Described:
    """The whole of which it may be a part."""
    return described([version.whole])[0]


def corrections_of(found: Described) -> dict[str, list[Version]]:
    """The versions that this one corrects, and those that correct it."""
    others = versions().filter(dataset__group=found.version.dataset.group_id, is_copy=False)
    others = others.exclude(whole=found.version).order_by("-written_at", "uid")
    return {
        "earlier": list(others.filter(name=found.corrects)[:5]) if found.corrects else [],
        "later": list(others.filter(corrects__in=[part.name for part in found.parts])[:5]),
    }


def _first(values: Iterable[T]) -> T | None:
    return next((value for value in values if value not in (None, "")), None)


def _differ(a: Version, b: Version) -> bool:
    """Fingerprints of one kind settle it. A stage may hold fewer rows than its run wrote."""
    if a.fingerprint and a.fingerprint.partition(":")[0] == b.fingerprint.partition(":")[0]:
        return a.fingerprint != b.fingerprint
    counts = (a.row_count, b.row_count), (a.byte_count, b.byte_count)
    return a.whole_id != b.whole_id and any(
        None not in pair and len(set(pair)) > 1 for pair in counts
    )


def versions_called(name: Name, version: str) -> QuerySet[Version]:
    called = Q(name=version) | Q(run__uid=run_id(version))
    return (
        versions().filter(called, dataset__group__members=name.id).order_by("-from_events", "uid")
    )


def _words(namespace: str, dataset: str, version: str) -> str:
    return f"version {version!r} of {dataset!r} in the namespace {namespace!r}"
