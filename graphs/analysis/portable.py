"""Versions as they travel between installations and tools, to and from dplyneage's documents."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from typing import NamedTuple

from backtrail._columns.document import Document, Edge, Node
from backtrail._columns.graph import Column, How
from graphs.analysis.derivations import ColumnEdge, Derivation
from graphs.analysis.names import Name, id_for
from graphs.analysis.timeline import Status
from lineage_core import limits
from lineage_core.errors import BacktrailError, TooLarge

_DEFAULT_NAMESPACE = "dplyneage"


class Input(NamedTuple):
    dataset: Name
    version: str = ""
    """With none, whatever was there at the time."""


@dataclass(frozen=True)
class Portable:
    dataset: Name
    version: str
    at: datetime
    derivation: Derivation | None = None
    inputs: Sequence[Input] = ()
    schema: Sequence[dict[str, str]] = ()
    sql: str = ""
    status: str = Status.PUBLISHED
    lifecycle: str = ""
    partial: bool = False
    """It may have further inputs."""
    started_at: datetime | None = None
    job: Name | None = None
    run: str = ""

    def __str__(self) -> str:
        return f"{self.dataset.name}@{self.version}"

    @property
    def writer(self) -> Name:
        return self.job or self.dataset._replace(name=f"derive {self.dataset.name}")

    @property
    def run_id(self) -> str:
        return self.run or str(id_for("portable", *self.dataset, self.version, self.status))


def names_in(document: Document, namespace: str = "") -> dict[str, Name]:
    home = namespace or document.namespace or _DEFAULT_NAMESPACE
    return {
        id_: Name(node.namespace or home, node.dataset or id_)
        for id_, node in document.nodes.items()
    }


def versions_in(
    document: Document,
    names: dict[str, Name],
    *,
    now: datetime,
    version: str = "",
    written_at: datetime | None = None,
) -> dict[str, Portable]:
    """By node. What the caller says holds for the targets, and wherever a node is silent."""
    made, when = set(document.made), dict[str, tuple[str, datetime]]()
    for id_, node in document.nodes.items():
        if id_ in made or node.version:
            overruled = node.type == "target" and bool(version or written_at)
            at = (None if overruled else _time(id_, node, "written_at")) or written_at or now
            named = ("" if overruled else node.version) or version
            when[id_] = named or at.isoformat().replace("+00:00", "Z"), at
    into: dict[str, list[Edge]] = {id_: [] for id_ in when}
    for edge in document.edges:
        into[edge.target.table].append(edge)

    def portable(id_: str) -> Portable:
        node, edges = document.nodes[id_], into[id_]
        read = dict.fromkeys([*(edge.source.table for edge in edges), *node.inputs])
        is_derived = id_ in made and not node.underived
        if node.status not in ("", *Status):
            raise BacktrailError(f"The status of {id_!r} must be one of {', '.join(Status)}.")
        return Portable(
            names[id_],
            *when[id_],
            _derivation(id_, node, edges, names) if is_derived else None,
            [Input(names[r], when[r][0] if r in when and r != id_ else "") for r in read],
            list(_schema(node, whole=is_derived or bool(node.version))),
            node.model.get("sql", ""),
            node.status or Status.PUBLISHED,
            partial=node.partial,
            started_at=_time(id_, node, "started_at") if when[id_][0] == node.version else None,
        )

    return {id_: portable(id_) for id_ in when}


def document_of(versions: Sequence[Portable]) -> Document:
    """The first is the target. Of several versions of one input, the last read takes the edges."""
    ids, home = _ids(versions), versions[0].dataset.namespace
    edges, beside = list[Edge](), dict[Input, tuple[str, ...]]()
    for each in versions:
        own, read = Input(each.dataset, each.version), {i.dataset: ids[i] for i in each.inputs}
        found = [
            Edge(Column(read[source], source_column), Column(ids[own], column), how)
            for source, source_column, column, how in _edges(each)
        ]
        named = {edge.source.table for edge in found}
        beside[own] = tuple(ids[i] for i in each.inputs if ids[i] not in named)
        edges += found
    used: dict[str, dict[str, None]] = {id_: {} for id_ in ids.values()}
    for edge in edges:
        used[edge.source.table][edge.source.name] = None
    recorded = {Input(each.dataset, each.version): each for each in versions}

    def node(key: Input, id_: str) -> Node:
        namespace, name = key.dataset
        found = Node("source", tuple(used[id_]))
        if each := recorded.get(key):
            found = _node(each, each is versions[0], [*used[id_]], beside[key])
        return replace(
            found, namespace=namespace * (namespace != home), dataset=name * (name != id_)
        )

    return Document({id_: node(key, id_) for key, id_ in ids.items()}, tuple(edges), home)


def _node(made: Portable, is_target: bool, used: list[str], inputs: tuple[str, ...]) -> Node:
    derivation, schema = made.derivation, {c["name"].casefold(): c for c in made.schema}
    kind = "target" if is_target else "transform" if derivation or made.inputs else "source"
    if derivation:
        place = {name: index for index, name in enumerate(schema)}
        columns = derivation.columns + derivation.undescribed
        columns.sort(key=lambda name: place.get(name.casefold(), len(place)))
    else:
        columns = [c["name"] for c in made.schema] + [c for c in used if c.casefold() not in schema]

    def told(fact: str) -> dict[str, str]:
        return {c: text for c in columns if (text := schema.get(c.casefold(), {}).get(fact))}

    return Node(
        kind,
        tuple(dict.fromkeys(columns)),
        told("type"),
        told("description"),
        {"sql": made.sql} if made.sql else {},
        version=made.version,
        started_at=made.started_at.isoformat() if made.started_at else "",
        written_at=made.at.isoformat(),
        status="" if made.status == Status.PUBLISHED else made.status,
        inputs=inputs,
        undescribed=tuple(derivation.undescribed if derivation else ()),
        underived=not derivation and kind != "source",
        partial=made.partial,
    )


def _ids(versions: Sequence[Portable]) -> dict[Input, str]:
    """A dataset's newest version goes by its bare name, so that two exports can be compared."""
    target, *others = versions
    keys = [Input(v.dataset, v.version) for v in (target, *sorted(others, key=_age, reverse=True))]
    ids, taken = dict[Input, str](), set[str]()
    for key in dict.fromkeys([*keys, *(read for each in versions for read in each.inputs)]):
        (namespace, name), version = key
        id_ = next(
            (i for i in (name, f"{name}@{version or namespace}") if i not in taken),
            f"{name}@{id_for(namespace, name, version)}",
        )
        ids[key] = id_
        taken.add(id_)
    return ids


def _age(version: Portable) -> tuple[object, ...]:
    return version.at, version.dataset, version.version


def _edges(version: Portable) -> Iterator[ColumnEdge]:
    return version.derivation.edges if version.derivation else iter(())


def _derivation(
    id_: str, node: Node, edges: list[Edge], names: dict[str, Name]
) -> Derivation | None:
    if sum(len(edge.how.kinds) or 1 for edge in edges) > limits.EDGES_PER_DERIVATION:
        raise TooLarge(f"{id_!r} is over the limit of {limits.EDGES_PER_DERIVATION:,} edges.")
    columns = {*node.columns, *(edge.target.name for edge in edges)}
    return Derivation.of(
        (ColumnEdge(names[s.table], s.name, t.name, _spelled(how)) for s, t, how in edges),
        columns.difference(node.undescribed),
        node.undescribed,
    )


def _spelled(how: How) -> How:
    """As its kinds come out of an event, which has them in capitals."""
    return how._replace(kinds=tuple(kind.strip().upper().lower() for kind in how.kinds))


def _schema(node: Node, *, whole: bool) -> Iterator[dict[str, str]]:
    """A table that is only read is listed with the columns that are read, which is no schema."""
    for name in dict.fromkeys(node.columns + node.undescribed):
        facts = {"type": node.types.get(name, ""), "description": node.labels.get(name, "")}
        if whole or any(facts.values()):
            yield {"name": name, **facts}


def _time(id_: str, node: Node, key: str) -> datetime | None:
    if not (text := getattr(node, key)):
        return None
    with suppress(ValueError):
        if (moment := datetime.fromisoformat(text)).tzinfo:
            return moment
    raise BacktrailError(f"The {key} of {id_!r} must be like 2026-03-08T02:00:00Z.")
