"""Lineage as people declare it. Mappings, contracts and metrics all come down to flows."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Any, NamedTuple

from backtrail._columns.graph import DIRECT, INDIRECT, How
from graphs.analysis.columns import ANY
from graphs.analysis.derivations import ColumnEdge, Derivation
from graphs.analysis.names import Name

Content = dict[str, Any]

_KINDS = {
    **{kind: kind for kind in (*DIRECT, *INDIRECT)},
    **dict.fromkeys(("copy", "direct", "rename"), "identity"),
    "aggregate": "aggregation",
}
_MASKS = {"mask", "masked", "masking", "hash", "hashed"}


class Sort(StrEnum):
    """Where two disagree on a dataset's kind or owner, the earlier sort wins."""

    METRIC = "metric"
    CONTRACT = "contract"
    MAPPING = "mapping"


class Party(NamedTuple):
    """A dataset that is named, with what is said of it."""

    name: Name
    fields: Sequence[str] = ()
    kind: str = ""
    owner: str = ""
    criticality: str = ""


class Flow(NamedTuple):
    source: Name
    source_field: str
    target: Name
    target_field: str
    """`ANY` for a consumer or a metric, which depends on the source's field as a whole."""
    how: How
    criticality: str
    partial: bool
    """Whether the target may take more from this source than is said."""


@dataclass(frozen=True)
class Terms(ABC):
    content: Content

    @property
    def subject(self) -> Name:
        return name_in(self.content)

    @property
    def identity(self) -> tuple[str, ...]:
        """What its versions share."""
        return self.subject

    @property
    def title(self) -> str:
        return self.subject.name

    @abstractmethod
    def parties(self) -> Iterator[Party]: ...

    @abstractmethod
    def flows(self) -> Iterator[Flow]: ...


class Mapping(Terms):
    @property
    def subject(self) -> Name:
        return self._flow.target

    @property
    def identity(self) -> tuple[str, ...]:
        source, source_field, target, target_field, *_ = self._flow
        return (*source, *target, source_field.casefold(), target_field.casefold())

    @property
    def title(self) -> str:
        return f"{_dotted(*self._flow[:2])} → {_dotted(*self._flow[2:4])}"

    def parties(self) -> Iterator[Party]:
        told, flow = self.content, self._flow
        yield Party(flow.source, [flow.source_field], told["source_kind"])
        yield Party(
            flow.target, [flow.target_field], told["target_kind"], told["owner"], flow.criticality
        )

    def flows(self) -> Iterator[Flow]:
        yield self._flow

    @cached_property
    def _flow(self) -> Flow:
        told = self.content
        word = told["transformation"].lower().replace(" ", "_")
        kinds = (_KINDS.get(word, "transformation"),) if word else ()
        how = How(kinds, told["rule"], told["version"], word in _MASKS)
        source, target = name_in(told, "source_"), name_in(told, "target_")
        ends = source, told["source_field"], target, told["target_field"]
        return Flow(*ends, how, told["criticality"], partial=True)


class Contract(Terms):
    def parties(self) -> Iterator[Party]:
        told = self.content
        yield Party(self.subject, told["fields"], told["kind"], told["owner"])
        for each in told["consumers"]:
            yield Party(name_in(each), (), each["kind"], each["owner"], each["criticality"])

    def flows(self) -> Iterator[Flow]:
        """A consumer that lists no fields may read any."""
        for each in self.content["consumers"]:
            for field in each["fields"] or [ANY]:
                ends = self.subject, field, name_in(each), ANY
                yield Flow(*ends, How(), each["criticality"], partial=field == ANY)


class Metric(Terms):
    def parties(self) -> Iterator[Party]:
        told = self.content
        yield Party(self.subject, (), "metric", told["owner"], told["criticality"])
        yield from (Party(name_in(each), [each["field"]]) for each in told["sources"])

    def flows(self) -> Iterator[Flow]:
        told = self.content
        how = How(("aggregation",), told["definition"], told["version"])
        for each in told["sources"]:
            ends = name_in(each), each["field"], self.subject, ANY
            yield Flow(*ends, how, told["criticality"], partial=each["field"] == ANY)


TERMS: dict[str, type[Terms]] = {
    Sort.MAPPING: Mapping,
    Sort.CONTRACT: Contract,
    Sort.METRIC: Metric,
}


def name_in(content: Content, prefix: str = "") -> Name:
    return Name(content[f"{prefix}system"], content[f"{prefix}entity"])


def _dotted(name: Name, field: str) -> str:
    return f"{name.name}.{field}" if field else name.name


def derivation_from(flows: Sequence[Flow]) -> Derivation | None:
    edges = [
        ColumnEdge(flow.source, flow.source_field, flow.target_field, flow.how)
        for flow in flows
        if flow.source_field
    ]
    partial = any(flow.partial for flow in flows)
    return Derivation.of(edges, {edge.column for edge in edges}, only_adds=partial)
