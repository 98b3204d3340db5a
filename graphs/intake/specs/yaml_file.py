"""Specs in YAML. Every scalar stays text, so version 1.10 and a field named `no` survive."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

from graphs.analysis.specs import Sort
from graphs.intake.errors import BadFile, over_limit
from graphs.intake.specs.drafts import Draft, field_named
from lineage_core import limits

SECTIONS = {f"{sort}s": sort for sort in Sort}

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_NULLS = {"", "~", "null", "Null", "NULL"}


class _Node(NamedTuple):
    line: int
    value: "str | list[_Node] | dict[str, _Node] | None"


def parse(file: str, text: str) -> Iterator[Draft]:
    try:
        documents = list(_Reader(file, text).documents())
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise BadFile(file, f"it is not YAML: {error.problem}.", line=line) from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, text.find(chr(int(error.character)))) + 1
        raise BadFile(file, "it holds a control character.", line=line) from None
    for document in (each for each in documents if each.value is not None):
        yield from _drafts(file, document)


def _drafts(file: str, document: _Node) -> Iterator[Draft]:
    expected = "a file holds lists named mappings, contracts and metrics."
    if not isinstance(document.value, dict):
        raise BadFile(file, expected, line=document.line)
    for name, section in document.value.items():
        if name.startswith("x_") or (name in SECTIONS and section.value is None):
            continue  # The first is a place for anchors.
        if name not in SECTIONS or not isinstance(section.value, list):
            raise BadFile(file, f"{name[:80]!r} cannot be read: {expected}", line=section.line)
        for item in section.value:
            lines: dict[str, int] = {}
            yield Draft(SECTIONS[name], _plain(item, "", lines), item.line, lines)


def _plain(node: _Node, path: str, lines: dict[str, int]) -> Any:
    lines[path] = node.line
    if isinstance(node.value, list):
        return [_plain(item, f"{path}[{at}]", lines) for at, item in enumerate(node.value)]
    if isinstance(node.value, dict):
        within = f"{path}." if path else ""
        return {name: _plain(item, within + name, lines) for name, item in node.value.items()}
    return node.value


class _Reader:
    """Works on the parser's events, so that it stops before depth or aliases can do harm."""

    def __init__(self, file: str, text: str) -> None:
        self._file, self._events = file, yaml.parse(text, _LOADER)
        self._anchors: dict[str, tuple[_Node, int, int]] = {}
        self._values = self._length = 0

    def documents(self) -> Iterator[_Node]:
        for event in self._events:
            if isinstance(event, yaml.NodeEvent):
                yield self._node(event, 0)

    def _node(self, event: Any, depth: int) -> _Node:
        line, values, length = event.start_mark.line + 1, self._values, self._length
        if depth > limits.YAML_DEPTH:
            raise BadFile(self._file, "it is nested too deeply.", line=line)
        if isinstance(event, yaml.AliasEvent):
            return self._aliased(str(event.anchor), line, depth)
        if isinstance(event, yaml.ScalarEvent):
            self._count(1, len(event.value))
            node = _Node(line, None if event.value in _NULLS and not event.style else event.value)
        else:
            self._count(1, 0)
            items = list(self._items(depth + 1))
            is_list = isinstance(event, yaml.SequenceStartEvent)
            node = _Node(line, items if is_list else self._fields(items))
        if event.anchor:
            self._anchors[event.anchor] = node, self._values - values, self._length - length
        return node

    def _items(self, depth: int) -> Iterator[_Node]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield self._node(event, depth)

    def _fields(self, items: list[_Node]) -> dict[str, _Node]:
        own, merged = dict[str, _Node](), dict[str, _Node]()
        for key, item in zip(items[::2], items[1::2], strict=True):
            if not isinstance(key.value, str):
                raise BadFile(self._file, "a field's name must be text.", line=key.line)
            if key.value == "<<":
                for each in item.value if isinstance(item.value, list) else [item]:
                    if not isinstance(each.value, dict):
                        raise BadFile(self._file, "only fields can be merged.", line=key.line)
                    merged = each.value | merged
            elif (name := field_named(key.value)) in own:
                raise BadFile(self._file, f"{name[:80]!r} is given twice.", line=key.line)
            else:
                own[name] = item._replace(line=key.line)
        return merged | own

    def _aliased(self, anchor: str, line: int, depth: int) -> _Node:
        if anchor not in self._anchors:
            raise BadFile(self._file, f"no anchor {anchor[:80]!r} ends above.", line=line)
        node, values, length = self._anchors[anchor]
        self._count(values, length)
        if depth + _height(node) > limits.YAML_DEPTH:
            raise BadFile(self._file, "it is nested too deeply.", line=line)
        return node._replace(line=line)

    def _count(self, values: int, length: int) -> None:
        self._values += values
        self._length += length
        if self._values > limits.YAML_VALUES:
            raise over_limit(self._file, limits.YAML_VALUES, "values, with its aliases written out")
        if self._length > limits.DECLARED_FILE_BYTES:
            most = limits.DECLARED_FILE_BYTES // limits.MB
            raise over_limit(self._file, most, "MB, with its aliases written out")


def _height(node: _Node) -> int:
    if node.value is None or isinstance(node.value, str):
        return 0
    items = node.value.values() if isinstance(node.value, dict) else node.value
    return 1 + max(map(_height, items), default=0)
