"""Which earlier runs hold rows that some runs were built from."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple
from uuid import UUID

from graphs.analysis.reach import Link, along, reach


class PipelineRun(NamedTuple):
    id: int
    pipeline: UUID


class _Place(NamedTuple):
    run: PipelineRun
    steps: int
    """How many it took to get here within a loop of pipelines."""


def inputs_of(
    starts: Iterable[PipelineRun], reads: Collection[tuple[PipelineRun, PipelineRun]]
) -> dict[int, int]:
    """Each run that is needed, with one that read it. `reads` pairs a reader with its source.

    A table that feeds itself was built from every run there ever was. So where pipelines form a
    loop, inputs are followed once round it and no further.
    """
    sources = defaultdict(list)
    for reader, source in reads:
        sources[reader].append(source)
    step_up = along({Link(reader.pipeline, source.pipeline) for reader, source in reads})
    above = cache(lambda pipeline: reach([pipeline], step_up).depth)
    loop = cache(lambda pipeline: {p for p in above(pipeline) if pipeline in above(p)})

    def step(places: Sequence[_Place]) -> Iterator[Link[_Place]]:
        for place in places:
            around = loop(place.run.pipeline)
            for source in sources[place.run]:
                steps = place.steps + 1 if source.pipeline in around else 0
                if steps <= len(around):
                    yield Link(place, _Place(source, steps))

    found = reach((_Place(run, 0) for run in starts), step)
    if not found.complete:
        return {source.id: reader.id for reader, source in reads}
    return {link.far.run.id: link.near.run.id for link in reversed(found.links)}
