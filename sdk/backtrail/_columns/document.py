"""Column lineage as dplyneage writes it. What its format lacks goes under keys that it ignores."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

from backtrail._columns.graph import Column, Ends, Graph, How
from backtrail._errors import BacktrailError

FORMAT_VERSION = 1
UNNAMED = "output"
"""What dplyneage calls the result of a query that was given no name."""


class Edge(NamedTuple):
    source: Column[str]
    target: Column[str]
    how: How = How()


@dataclass(frozen=True)
class Node:
    type: str = ""
    columns: tuple[str, ...] = ()
    types: Mapping[str, str] = field(default_factory=dict)
    labels: Mapping[str, str] = field(default_factory=dict)
    model: Mapping[str, str] = field(default_factory=dict)
    """Its `sql`, `engine` and `dialect`."""

    # The rest is ours.
    namespace: str = ""
    """Where it is not the document's."""
    dataset: str = ""
    """Where it is not the node's id."""
    version: str = ""
    started_at: str = ""
    written_at: str = ""
    status: str = ""
    inputs: tuple[str, ...] = ()
    """The nodes that it read, apart from those that its edges name."""
    undescribed: tuple[str, ...] = ()
    underived: bool = False
    """Nothing is known of where its columns come from."""
    partial: bool = False
    """It may have further inputs."""

    TEXTS = ("namespace", "dataset", "version", "started_at", "written_at", "status")
    LISTS = ("inputs", "undescribed")
    FLAGS = ("underived", "partial")


@dataclass(frozen=True)
class Document:
    nodes: Mapping[str, Node]
    edges: tuple[Edge, ...]
    namespace: str = ""

    @property
    def made(self) -> list[str]:
        """The tables of whose making it speaks, and which it does not merely read."""
        fed = {edge.target.table for edge in self.edges}
        return [
            id_
            for id_, node in self.nodes.items()
            if id_ in fed or node.type in ("transform", "target")
        ]

    @property
    def graph(self) -> Graph[str]:
        repeats = defaultdict[Ends[str], list[How]](list)
        for source, target, how in self.edges:
            repeats[source, target].append(how)
        return Graph(
            [Column(id_, name) for id_, node in self.nodes.items() for name in node.columns],
            {ends: _as_one(hows) for ends, hows in repeats.items()},
            {id_ for id_, node in self.nodes.items() if node.type in ("source", "transform")},
        )

    def naming_output(self, table: str) -> Self:
        """A query may read the very table that it replaces, which is then one node."""
        if not table or (table in self.made and UNNAMED not in self.made):
            return self
        if UNNAMED not in self.made or table in self.made:
            raise BacktrailError(
                f"The document has no node {UNNAMED!r} that could be called {table!r}. "
                f"It describes {', '.join(map(repr, self.made[:5])) or 'no table'}."
            )

        def named(column: Column[str]) -> Column[str]:
            return Column(table, column.name) if column.table == UNNAMED else column

        others = {id_: node for id_, node in self.nodes.items() if id_ != UNNAMED}
        edges = tuple(Edge(named(source), named(target), how) for source, target, how in self.edges)
        return replace(self, nodes=others | {table: self.nodes[UNNAMED]}, edges=edges)

    def as_json(self) -> dict[str, Any]:
        models = {
            id_: _told(**node.model, namespace=node.namespace or self.namespace)
            for id_ in self.made
            for node in [self.nodes[id_]]
        }
        counts = {"node_count": len(self.nodes), "edge_count": len(self.edges)}
        return {
            "format_version": FORMAT_VERSION,
            "metadata": _told(namespace=self.namespace, models=_told(**models)) | counts,
            "nodes": [_node(id_, node) for id_, node in self.nodes.items()],
            "edges": [_edge(edge) for edge in self.edges],
        }


def stitched(documents: Mapping[str, Document]) -> Document:
    """From each file's. A table that one makes and another reads is one node."""
    nodes, makers = dict[str, Node](), dict[str, str]()
    home = next(filter(None, (document.namespace for document in documents.values())), "")
    for file, document in documents.items():
        made = set(document.made)
        for id_, node in document.nodes.items():
            if document.namespace != home:
                node = replace(node, namespace=node.namespace or document.namespace)
            if id_ in made and makers.setdefault(id_, file) != file:
                raise BacktrailError(f"{makers[id_]} and {file} both describe {id_!r}.")
            if id_ in made or id_ not in nodes:
                nodes[id_] = node
            elif id_ not in makers:
                columns = dict.fromkeys(nodes[id_].columns + node.columns)
                nodes[id_] = replace(nodes[id_], columns=tuple(columns))
    return Document(nodes, tuple(e for each in documents.values() for e in each.edges), home)


def _as_one(hows: list[How]) -> How:
    """Of an edge that is listed twice, a change to either listing counts."""

    def joined(words: Iterable[str]) -> str:
        return " | ".join(sorted(set(words) - {""}))

    if len(hows) == 1:
        return hows[0]
    return How((joined(how.kind for how in hows),), joined(how.expression for how in hows))


def _node(id_: str, node: Node) -> dict[str, Any]:
    optional = ("types", "labels", *Node.TEXTS, *Node.LISTS, *Node.FLAGS)
    return {
        "id": id_,
        "type": node.type or None,
        "columns": node.columns,
        **_told(**{key: getattr(node, key) for key in optional}),
    }


def _edge(edge: Edge) -> dict[str, Any]:
    source, target, how = edge
    return _told(
        source=source.table,
        source_column=source.name,
        target=target.table,
        target_column=target.name,
        transformation=how.kind,
        transformations=how.kinds if how.kinds[1:] else (),
        expression=how.expression,
        rule=how.rule,
        masking=how.masks,
    )


def _told(**fields: object) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value}
