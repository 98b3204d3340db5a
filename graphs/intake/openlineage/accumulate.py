"""Adds up the events of one run: datasets accumulate, and a facet replaces its predecessor."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field

from graphs.analysis.names import Name
from graphs.intake.loose import Loose
from graphs.intake.openlineage.events import Envelope, Facets, Mention
from graphs.intake.openlineage.feeds import symlinks_of


@dataclass
class Use:
    """One dataset, as a run read or wrote it."""

    facets: Facets = field(default_factory=dict)
    versions: set[str] = field(default_factory=set)
    subsets: list[Loose] = field(default_factory=list)
    """One for each time that an event listed it."""
    every_subset: list[Loose] = field(default_factory=list)
    """A later facet cannot undo what was read."""
    symlinks: set[Name] = field(default_factory=set)
    at_completion: Facets | None = None

    def add(self, mentions: list[Mention], kind: str) -> None:
        told: Facets = {name: f for mention in mentions for name, f in mention.facets.items()}
        self.facets |= told
        self.versions |= set(filter(None, map(_version, mentions)))
        if "subset" in told:
            self.subsets = [Loose(mention.facets)["subset"] for mention in mentions]
            self.every_subset += self.subsets
        self.symlinks.update(*(symlinks_of(mention.facets) for mention in mentions))
        if kind == "COMPLETE" and self.at_completion is None:
            self.at_completion = told


class Accumulated:
    def __init__(self, events: Iterable[Envelope]) -> None:
        self.events = sorted(events, key=lambda event: event.stamp)
        self.job_facets: Facets = {}
        self.run_facets: Facets = {}
        self.inputs: dict[Name, Use] = defaultdict(Use)
        self.outputs: dict[Name, Use] = defaultdict(Use)
        for event in self.events:
            self.job_facets |= event.subject.facets
            self.run_facets |= event.run_facets
            for uses, mentions in ((self.inputs, event.inputs), (self.outputs, event.outputs)):
                by_name = defaultdict(list)
                for mention in mentions:
                    by_name[mention.name].append(mention)
                for name, repeats in by_name.items():
                    uses[name].add(repeats, event.kind)

    def spent(self) -> Iterator[str]:
        """The digests of events that no longer matter. A stream sends one every few seconds."""
        said_later = set(_topics(self.events[-1]))
        for event in reversed(self.events[1:-1]):
            topics = set(_topics(event))
            if event.kind in ("RUNNING", "OTHER") and topics <= said_later:
                yield event.digest
            said_later |= topics


def is_streaming(job_facets: Facets) -> bool:
    return Loose(job_facets)["jobType"]["processingType"].word in ("STREAMING", "SERVICE")


def _version(mention: Mention) -> str:
    return Loose(mention.facets)["version"]["datasetVersion"].text


def _topics(event: Envelope) -> Iterator[Hashable]:
    yield from (("job", facet) for facet in event.subject.facets)
    yield from (("run", facet) for facet in event.run_facets)
    yield from (("ours", name) for name, _ in Loose(event.run_facets)["backtrail"].items())
    if event.lacks_offset:
        yield "no offset"
    for side, mentions in (("in", event.inputs), ("out", event.outputs)):
        for mention in mentions:
            yield from ((side, mention.name, facet) for facet in ("", *mention.facets))
            if side == "in" and not is_streaming(event.subject.facets):
                yield mention.name, _version(mention), repr(mention.facets.get("subset"))
            yield from ((side, mention.name, other) for other in symlinks_of(mention.facets))
