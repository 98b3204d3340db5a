"""Which inputs of a job feed which outputs. Without evidence, each feeds all."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from graphs.analysis.names import Name
from graphs.analysis.versions import Evidence
from graphs.intake.loose import Loose
from graphs.intake.openlineage.events import Envelope, Facets, Mention

Feeds = dict[Name, dict[Name, Evidence]]
"""For each input, its outputs."""


def with_implied_datasets(event: Envelope) -> Envelope:
    """Lineage and lifecycle facets may name datasets that the event does not list."""
    entries = list(Loose(event.subject.facets)["lineage"]["entries"])
    written = [entry.name for entry in entries if not _is_job(entry)]
    read = [name for entry in entries for name in _datasets(_explicit_inputs(entry))]
    for output in event.outputs:
        read += sources_named(output.facets)
        renamed = Loose(output.facets)["lifecycleStateChange"]["previousIdentifier"]
        read += _datasets([renamed])
    listed = set[Name]().union(*(symlinks_of(mention.facets) for mention in event.inputs))
    return replace(
        event,
        inputs=_adding(event.inputs, set(read) - listed),
        outputs=_adding(event.outputs, written),
    )


def symlinks_of(facets: Facets) -> set[Name]:
    return set(filter(None, (each.name for each in Loose(facets)["symlinks"]["identifiers"])))


def sources_named(facets: Facets) -> list[Name]:
    """By a dataset's own lineage facets."""
    given = Loose(facets)
    return [*_datasets(_explicit_inputs(given["lineage"])), *_in_columns(given)]


def feeds_of(
    inputs: Mapping[Name, set[Name]], outputs: Mapping[Name, Facets], job: Facets
) -> Feeds | None:
    """`inputs` come with their other names. None where nothing narrows it."""
    entries = [e for e in Loose(job)["lineage"]["entries"] if not _is_job(e)]
    explicit = {name: _explicit(name, facets, entries) for name, facets in outputs.items()}
    columns = {name: set(_in_columns(Loose(facets))) for name, facets in outputs.items()}
    in_any_column = set[Name]().union(*columns.values())
    if not in_any_column and all(sources is None for sources in explicit.values()):
        return None

    def evidence(source: Name, output: Name) -> Evidence | None:
        names = {source, *inputs[source]}
        if (stated := explicit[output]) is not None:
            return Evidence.EXPLICIT if names & stated else None
        if names & columns[output]:
            return Evidence.COLUMNS
        # An input that no column names may still filter every output.
        return None if columns[output] and names & in_any_column else Evidence.SAME_RUN

    return {
        source: {output: why for output in outputs if (why := evidence(source, output))}
        for source in inputs
    }


def _explicit(output: Name, facets: Facets, entries: list[Loose]) -> set[Name] | None:
    """None where nothing is stated, or where a job is a source, and so may pass on any input."""
    about = [entry for entry in entries if entry.name == output] or [Loose(facets)["lineage"]]
    sources = [source for entry in about for source in _explicit_inputs(entry)]
    stated = sources or any(entry["inputs"] for entry in about)
    understood = all(source.name and not _is_job(source) for source in sources)
    return set(_datasets(sources)) if stated and understood else None


def _explicit_inputs(entry: Loose) -> Iterator[Loose]:
    yield from entry["inputs"]
    for _, field in entry["fields"].items():
        yield from field["inputs"]


def _in_columns(facets: Loose) -> Iterator[Name]:
    yield from _datasets(facets["columnLineage"]["dataset"])
    for _, field in facets["columnLineage"]["fields"].items():
        yield from _datasets(field["inputFields"])


def _datasets(items: Iterable[Loose]) -> Iterator[Name]:
    return filter(None, (item.name for item in items if not _is_job(item)))


def _is_job(item: Loose) -> bool:
    return item["type"].word == "JOB"


def _adding(mentions: list[Mention], names: Iterable[Name | None]) -> list[Mention]:
    new = set(filter(None, names)) - {mention.name for mention in mentions}
    return mentions + [Mention(name) for name in sorted(new)]
