"""What an event says of jobs and datasets themselves, apart from any run."""

from collections.abc import Callable, Iterator
from typing import Any

from graphs.analysis.versions import Evidence
from graphs.intake.loose import Loose
from graphs.intake.openlineage.derivations import fields_in
from graphs.intake.openlineage.events import Envelope, Facets, Mention
from graphs.intake.openlineage.feeds import feeds_of, sources_named, symlinks_of
from graphs.intake.openlineage.queries import derivations_of
from graphs.models import Dataset, Document, Job
from graphs.services.catalog import SYMLINK, SYMLINKS_DELETED, Statement
from graphs.services.derived import DERIVATION
from lineage_core import limits

# Airflow's default owner, and what its log masking makes of it.
_NOBODY = {"", "airflow", "***"}
_DESCRIPTION = 4_000


def statements_in(event: Envelope) -> Iterator[Statement]:
    subject, stamp = event.subject, event.stamp
    if event.kind == "DATASET":
        yield from _of_dataset(subject, stamp)
        if subject.facets.keys() & {"lineage", "columnLineage"}:
            evidence = Evidence.EXPLICIT if "lineage" in subject.facets else Evidence.COLUMNS
            sources = sorted(set(sources_named(subject.facets)))
            edges = [[str(source.id), str(subject.name.id), evidence] for source in sources]
            declared = {"declared": edges, **_derivations([], [subject], {})}
            yield Statement(Dataset, subject.name, stamp, declared)
            yield from (Statement(Dataset, source, stamp) for source in sources)
        return
    facts = _facts(subject.facets)
    if event.kind == "JOB" and (event.inputs or event.outputs or "lineage" in subject.facets):
        facts |= {
            "declared": _declared(event),
            **_derivations(event.inputs, event.outputs, subject.facets),
        }
    yield Statement(Job, subject.name, stamp, facts)
    for mention in event.inputs + event.outputs:
        yield from _of_dataset(mention, stamp)


def schema_of(facet: Loose) -> Document | None:
    return Document.of(list(fields_in(facet["fields"])))


def kind_of(facet: Loose) -> str:
    """A materialised view keeps its rows, as a table does."""
    return "table" if facet["subType"].word == "MATERIALIZED" else facet["datasetType"].word.lower()


def tags_of(facet: Loose) -> list[dict[str, str]]:
    held = (tag for tag in facet["tags"] if tag["value"].value is not False)
    tags = ({f: tag[f].text for f in ("key", "value", "field") if tag[f].text} for tag in held)
    return [tag for tag in tags if "key" in tag and tag["key"] != "openlineage_client_version"]


def _of_dataset(mention: Mention, stamp: str) -> Iterator[Statement]:
    facts, symlinks = _facts(mention.facets), Loose(mention.facets)["symlinks"]
    if "symlinks" in mention.facets and not symlinks:
        facts[SYMLINKS_DELETED] = True
    for other in symlinks_of(mention.facets):
        facts[f"{SYMLINK}{other.id}"] = True
        yield Statement(Dataset, other, stamp)
    if "schema" in mention.facets:
        facts["schema"] = schema_of(Loose(mention.facets["schema"]))
    yield Statement(Dataset, mention.name, stamp, facts)


def _declared(event: Envelope) -> list[list[str]]:
    inputs = {mention.name: symlinks_of(mention.facets) for mention in event.inputs}
    outputs = {mention.name: mention.facets for mention in event.outputs}
    feeds = feeds_of(inputs, outputs, event.subject.facets)
    if feeds is None:
        feeds = dict.fromkeys(inputs, dict.fromkeys(outputs, Evidence.SAME_RUN))
    return [
        [str(source.id), str(target.id), evidence]
        for source, targets in feeds.items()
        for target, evidence in targets.items()
    ]


def _derivations(
    inputs: list[Mention], outputs: list[Mention], job: Facets
) -> dict[str, Document | None]:
    read, written = ({each.name: each.facets for each in side} for side in (inputs, outputs))
    return {
        f"{DERIVATION}{name.id}": Document.of(derivation)
        for name, derivation in derivations_of(read, written, job).items()
    }


def _owner(facet: Loose) -> str:
    """A team before a person."""
    names = [owner["name"].text.strip() for owner in facet["owners"]]
    teams = [name.partition(":")[2] for name in names if name.startswith(("team:", "group:"))]
    people = [name for name in names if name.lower() not in _NOBODY]
    return next(iter(teams + people), "").strip()[: limits.NAME_LENGTH]


_TOPICS: dict[str, tuple[str, Callable[[Loose], Any]]] = {
    "ownership": ("owner", _owner),
    "tags": ("tags", tags_of),
    "documentation": ("description", lambda facet: facet["description"].text[:_DESCRIPTION]),
    "jobType": ("kind", lambda f: f"{f['integration'].word} {f['jobType'].word}".strip().lower()),
    "datasetType": ("kind", kind_of),
}


def _facts(facets: Facets) -> dict[str, Any]:
    return {
        topic: read(Loose(facets[facet])) or None
        for facet, (topic, read) in _TOPICS.items()
        if facet in facets
    }
