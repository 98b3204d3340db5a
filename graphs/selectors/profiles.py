"""A dataset as people see it: under all of its names, with its owner and its settings."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import Any
from uuid import UUID

from django.utils import timezone

from graphs.analysis.claims import Claims, Level, Owner
from graphs.analysis.kinds import kind_inferred
from graphs.analysis.names import Pattern
from graphs.analysis.versions import BY_PEOPLE
from graphs.models import (
    Certainty,
    Claim,
    Criticality,
    Dataset,
    Document,
    Job,
    Mark,
    SourceRule,
    Version,
)
from lineage_core.batches import among, batches

_OUTWARD = {
    Dataset.Type.DECISION,
    Dataset.Type.EXPORT,
    Dataset.Type.MODEL_INFERENCE,
    Dataset.Type.REPORT,
}
_WORDS = {
    "type": Dataset.Type.values,
    "kind": Dataset.Kind.values,
    "criticality": Criticality.values,
}
URGENCY = Criticality.values[::-1]
_OF_A_VERSION = ("uid", "written_at", "status", "run__uid", "run__at", "run__skipped", "run__job")
_OF_A_WRITER = ("run__kind", "run__job__namespace", "run__job__name", "run__job__stated_owner")


@dataclass
class Profile:
    names: list[Dataset]
    """The one that is shown comes first."""
    claims: Claims
    source_rules: list[Pattern]
    suspected_by: dict[int, str]
    """The incidents that doubt what a reader would meet now, each with its certainty."""
    spelling: Dataset | None = None
    """Where a list has a line for each name."""

    def __str__(self) -> str:
        return self.dataset.name

    @property
    def dataset(self) -> Dataset:
        return self.names[0]

    @property
    def aliases(self) -> list[Dataset]:
        return [name for name in self.names if name != self.asked_for]

    @property
    def asked_for(self) -> Dataset:
        return self.spelling or self.dataset

    @cached_property
    def stated(self) -> dict[str, Any]:
        """The newest word on each topic, under whichever name."""
        facts = sorted(
            (fact[0], i, topic) for i, d in enumerate(self.names) for topic, fact in d.facts.items()
        )
        return {topic: self.names[i].facts[topic][1] for _, i, topic in facts}

    @property
    def settings(self) -> dict[str, str]:
        return {field: self._setting(field) for field in Dataset.SETTINGS}

    @property
    def links(self) -> dict[str, str]:
        urls = ((field, url) for field, url in self.settings.items() if field.endswith("_url"))
        return {field.removesuffix("_url").title(): url for field, url in urls if url}

    @property
    def writes_in_words(self) -> str:
        return Dataset.Writes(self.settings["writes"]).label

    @cached_property
    def type(self) -> str:
        ruled = any(rule.matches(d.full_name) for rule in self.source_rules for d in self.names)
        from_outside = ruled or (self.stated.get("copied") and not self.is_written)
        declared = "" if self.is_written else next(self._declared("type"), "")
        return self._chosen("type") or (
            Dataset.Type.SOURCE.value if from_outside else self.stated.get("stage type", declared)
        )

    @cached_property
    def kind(self) -> str:
        return (
            self._chosen("kind")
            or next(self._declared("kind"), "")
            or kind_inferred(
                [name.full_name for name in self.names],
                facet=self.stated.get("kind") or "",
                role=self.type,
            )
        )

    @property
    def kind_in_words(self) -> str:
        return "API" if self.kind == Dataset.Kind.API else self.kind.replace("_", " ")

    @cached_property
    def criticality(self) -> str:
        """One minor field that someone mapped does not make a pipeline's table minor."""
        declared = Criticality.highest(self._declared("criticality"))
        usual = "" if declared and not self.is_written else Criticality.MEDIUM.value
        default = Criticality.highest([self.stated.get("stage criticality", usual), declared])
        return self._chosen("criticality") or default

    @property
    def schema_digest(self) -> str | None:
        return self.stated.get("schema") or self.stated.get("stage schema")

    @cached_property
    def schema(self) -> list[dict[str, str]] | None:
        return Document.objects.get(pk=self.schema_digest).content if self.schema_digest else None

    @property
    def served(self) -> bool:
        return bool(self.stated.get("served"))

    @property
    def is_written(self) -> bool:
        return any(name.last_attempt_id for name in self.names)

    @property
    def is_source(self) -> bool:
        return self.type == Dataset.Type.SOURCE

    @property
    def is_outward(self) -> bool:
        """Whether it leaves the pipelines."""
        return self.served or self.type in _OUTWARD

    @cached_property
    def rank(self) -> tuple[int, bool]:
        return URGENCY.index(self.criticality), not self.is_outward

    @property
    def suspicion(self) -> str:
        return Certainty.strongest(self.suspected_by.values())

    @property
    def overdue(self) -> bool:
        return bool(self.dataset.due_at and self.dataset.due_at < timezone.now())

    @cached_property
    def latest(self) -> Version | None:
        return _newest(name.latest for name in self.names)

    @cached_property
    def last_attempt(self) -> Version | None:
        return _newest(name.last_attempt for name in self.names)

    @property
    def written_at(self) -> datetime | None:
        """A stream is as fresh as its last word."""
        return self.latest.run.at if self.latest else None

    @property
    def trouble(self) -> str:
        attempt = self.last_attempt
        if attempt and attempt.status == "failed":
            return "last run skipped" if attempt.run.skipped else "last run failed"
        return ""

    @property
    def writer(self) -> Job | None:
        """A backfill by another job does not take the dataset from its owner."""
        versions = [name.usual for name in self.names if name.usual]
        return max(versions, key=_as_writer).run.job if versions else None

    @cached_property
    def owner(self) -> Owner | None:
        claimed = self.claims.owner(
            jobs=[self.writer.full_name] if self.writer else [],
            stated_on_job=self.writer.stated_owner if self.writer else "",
            datasets=[name.full_name for name in self.names],
            stated_on_dataset=next(filter(None, (name.stated_owner for name in self.names)), ""),
        )
        return claimed or next((Owner(t, Level.DATASET) for t in self._declared("owner")), None)

    def _declared(self, topic: str) -> Iterator[str]:
        """What mappings, contracts and metrics say under each name, and then manual flows."""
        facts = (name.facts.get(f"{by} {topic}") for by in BY_PEOPLE for name in self.names)
        return (fact[1] for fact in facts if fact and fact[1])

    def _setting(self, field: str) -> str:
        return next(filter(None, (getattr(name, field) for name in self.names)), "")

    def _chosen(self, field: str) -> str:
        """By a person here, or else by a tag of that name."""
        tags = (tag for tag in self.stated.get("tags") or () if "field" not in tag)
        tagged = (tag.get("value", "").lower() for tag in tags if tag["key"].lower() == field)
        return self._setting(field) or next((word for word in tagged if word in _WORDS[field]), "")


def profiles(groups: Iterable[UUID]) -> dict[UUID, Profile]:
    """Enough to name and rank any number. Pass those that are shown to `load_writers`."""
    names, suspected = defaultdict(list), defaultdict[UUID, dict[int, str]](dict)
    wanted = among(set(groups))
    for dataset in Dataset.objects.filter(group__in=wanted):
        names[dataset.group_id].append(dataset)
    marks = Mark.objects.lasting().filter(dataset__group__in=wanted).order_by("-lasts").distinct()
    for group, incident, lasts in marks.values_list("dataset__group", "incident", "lasts"):
        suspected[group][incident] = lasts
    claimed, rules = Claim.gathered(), [rule.pattern for rule in SourceRule.objects.all()]
    return {
        group: Profile(
            sorted(found, key=lambda d: (d.pk != group, d.full_name)),
            claimed,
            rules,
            suspected[group],
        )
        for group, found in names.items()
    }


def load_writers(found: Iterable[Profile]) -> None:
    """Fetch together what owners and freshness would otherwise each ask for."""
    # Not by prefetching, which SQLite refuses past a thousand foreign keys.
    names = [name for profile in found for name in profile.names if name.last_attempt_id]
    ids = {
        pk for name in names for pk in (name.latest_id, name.last_attempt_id, name.usual_id) if pk
    }
    loading = Version.objects.select_related("run__job").only(*_OF_A_VERSION, *_OF_A_WRITER)
    versions: dict[int | None, Version] = {
        version.pk: version for batch in batches(ids) for version in loading.filter(pk__in=batch)
    }
    for name in names:
        name.latest = versions.get(name.latest_id)
        name.last_attempt = versions.get(name.last_attempt_id)
        name.usual = versions.get(name.usual_id)


def profile_of(dataset: Dataset) -> Profile:
    return profiles_of([dataset.group])[0]


def profiles_of(datasets: Iterable[Dataset]) -> list[Profile]:
    wanted = list(datasets)
    found = profiles(dataset.group_id for dataset in wanted)
    load_writers(found.values())
    return [replace(found[dataset.group_id], spelling=dataset) for dataset in wanted]


def _as_writer(version: Version) -> tuple[bool, bool, datetime, str]:
    run = version.run
    return run.is_ordinary, version.status == "published", version.written_at, run.uid


def _newest(versions: Iterable[Version | None]) -> Version | None:
    return max(filter(None, versions), key=lambda v: (v.written_at, v.run.uid), default=None)
