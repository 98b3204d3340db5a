"""Reads dplyneage's documents: format 1, and the unversioned one of its releases up to 0.2.0."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from backtrail._columns.document import FORMAT_VERSION, Document, Edge, Node, stitched
from backtrail._columns.graph import Column, How
from backtrail._errors import BacktrailError

MOST_BYTES = 16 * 2**20
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_FIRST_KEY = re.compile(r'\s*\{\s*"(format_version|metadata|nodes|edges)"\s*:')


def load(path: Path) -> Document:
    """A file, or a folder whose documents are stitched together."""
    try:
        if not path.is_dir():
            with path.open("rb") as file:
                return parse(file.read(MOST_BYTES + 1))
        files = sorted(file for file in path.iterdir() if file.suffix.lower() == ".json")
        if not files:
            raise BacktrailError("It holds no .json file.")
    except OSError as error:
        raise BacktrailError(f"{path}: It cannot be read ({error.strerror}).") from None
    except BacktrailError as error:
        raise BacktrailError(f"{path}: {error}") from None
    return stitched({str(file): load(file) for file in files})


def seems_one(start: bytes) -> bool:
    """From its first bytes, so that a damaged document is still refused as a document."""
    text = start.decode(json.detect_encoding(start), "replace")
    return bool(_FIRST_KEY.match(text)) or ('"nodes"' in text and '"eventTime"' not in text)


def parse(data: bytes) -> Document:
    if len(data) > MOST_BYTES:
        raise BacktrailError(f"A document may hold {MOST_BYTES // 2**20} MB.")
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError:  # R on Windows wrote in the system's code page until 4.2.
        text = data.decode("cp1252", "replace")
    try:
        return _document(_Part(json.loads(text, strict=False)))
    except RecursionError:
        raise BacktrailError("It is nested too deeply.") from None
    except ValueError as error:
        raise BacktrailError(f"It is not JSON: {error}.") from None


class _Part:
    """R has no scalars: a list of one may lose its brackets, and a single value may gain them.

    It writes nothing as any of `null`, `[]` and `{}`.
    """

    def __init__(self, value: Any, path: str = "") -> None:
        self.value, self.path = None if value in ([], {}) else value, path

    def __getitem__(self, key: str) -> "_Part":
        return _Part(self.fields.get(key), f"{self.path}.{key[:80]}".lstrip("."))

    def __iter__(self) -> Iterator["_Part"]:
        if isinstance(self.value, list):
            yield from (_Part(item, f"{self.path}[{i}]") for i, item in enumerate(self.value))
        elif self.value is not None:
            yield self

    @property
    def fields(self) -> dict[str, Any]:
        if not isinstance(self.value, dict | None):
            raise self.wrong("it must be an object")
        return self.value or {}

    @property
    def text(self) -> str:
        value = self._single
        if value is not None and type(value) not in (str, int, float):
            raise self.wrong("it must be text")
        if _UNSTORABLE.search(text := "" if value is None else str(value)):
            raise self.wrong("it holds a NUL or half of a surrogate pair")
        return text

    @property
    def name(self) -> str:
        if not self.text.strip():
            raise self.wrong("it is missing or empty")
        return self.text

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(each.name for each in self))

    @property
    def texts(self) -> dict[str, str]:
        return {_Part(key, self.path).text: self[key].text for key in self.fields}

    @property
    def flag(self) -> bool:
        if not isinstance(self._single, bool | None):
            raise self.wrong("it must be true or false")
        return bool(self._single)

    @property
    def _single(self) -> Any:
        value = self.value
        return value[0] if isinstance(value, list) and len(value) == 1 else value

    def wrong(self, problem: str) -> BacktrailError:
        return BacktrailError(f"{self.path}: {problem}.")


def _document(given: _Part) -> Document:
    fields = given.value if isinstance(given.value, dict) else {}
    version = given["format_version"].text if fields else ""
    if version.removesuffix(".0") not in ("", str(FORMAT_VERSION)):
        raise BacktrailError(
            f"It has format_version {version[:20]}, and this release of Backtrail reads "
            f"{FORMAT_VERSION}. A newer document needs a newer Backtrail."
        )
    if fields.get("nodes") is None or fields.get("edges") is None:
        raise BacktrailError("It is not a lineage document, which has `nodes` and `edges`.")
    metadata = given["metadata"]
    spaces = [metadata, *(metadata["models"][name] for name in metadata["models"].fields)]
    home = next(filter(None, (each["namespace"].text for each in spaces)), "")
    nodes: dict[str, Node] = {}
    for node in given["nodes"]:
        if (id_ := node["id"].name) in nodes:
            raise node["id"].wrong(f"an earlier node is also called {id_[:80]!r}")
        nodes[id_] = _node(node, metadata, home)
    edges = tuple(map(_edge, given["edges"]))
    named = [end.table for edge in edges for end in edge[:2]]
    for id_ in [*named, *(read for node in nodes.values() for read in node.inputs)]:
        if id_ not in nodes:  # dplyneage lets a hand-built edge name a table that has no node.
            nodes[id_] = Node()
    return Document(nodes, edges, home)


def _node(given: _Part, metadata: _Part, home: str) -> Node:
    kind, model = given["type"].text.strip().lower(), metadata["models"][given["id"].name]
    if kind == "target" and not metadata["models"].fields:
        model = metadata  # The unversioned format has one query.
    ours: dict[str, Any] = {
        **{key: given[key].text for key in Node.TEXTS},
        **{key: given[key].names for key in Node.LISTS},
        **{key: given[key].flag for key in Node.FLAGS},
    }
    if not ours["namespace"] and model["namespace"].text != home:
        ours["namespace"] = model["namespace"].text
    return Node(
        kind,
        given["columns"].names,
        given["types"].texts,
        given["labels"].texts,
        {key: text for key in ("sql", "engine", "dialect") if (text := model[key].text)},
        **ours,
    )


def _edge(given: _Part) -> Edge:
    kinds = filter(None, [given["transformation"].text, *given["transformations"].names])
    return Edge(
        Column(given["source"].name, given["source_column"].name),
        Column(given["target"].name, given["target_column"].name),
        How(
            tuple(dict.fromkeys(kinds)),
            given["expression"].text,
            given["rule"].text,
            given["masking"].flag,
        ),
    )
