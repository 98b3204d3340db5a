"""The part of dbt's selection syntax that a manifest alone can answer."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from backtrail._capture.artifacts import Artifacts
from backtrail._dbt.project import Node
from backtrail._errors import BacktrailError
from backtrail._reach import reach

_TERM = re.compile(
    r"(?P<up>[0-9]*\+)?(?:(?P<method>[\w.]+):)?(?P<pattern>[^@+]+)(?P<down>\+[0-9]*)?"
)


def selected(artifacts: Artifacts, select: Sequence[str], exclude: Sequence[str]) -> set[str]:
    """With no selection, all but the sources: those come with the models that read them."""
    built = {key for key, node in artifacts.nodes.items() if node["resource_type"] != "source"}
    found = (_union(artifacts, select) if select else built) - _union(artifacts, exclude)
    if not found:
        raise BacktrailError("Nothing is selected.")
    return found


def _union(artifacts: Artifacts, given: Sequence[str]) -> set[str]:
    found: set[str] = set()
    for word in " ".join(given).split():
        found |= set.intersection(*(_term(artifacts, term) for term in word.split(",")))
    return found & artifacts.nodes.keys()


def _term(artifacts: Artifacts, text: str) -> set[str]:
    term = _TERM.fullmatch(text)
    method = term and (term["method"] or ("path" if re.search(r"/|\.sql$", text) else "fqn"))
    if not term or method not in _METHODS:
        methods = ", ".join(f"{name}:" for name in _METHODS)
        raise BacktrailError(f"Cannot select by {text!r}. Use names, +, commas and {methods}")
    nodes = artifacts.nodes | artifacts.manifest.get("exposures", {})
    found = {key for key, node in nodes.items() if _METHODS[method](node, term["pattern"])}
    if not found:
        raise BacktrailError(f"{text!r} matches nothing in the project.")
    children = defaultdict(list)
    for key in nodes:
        for parent in artifacts.parents(key):
            children[parent].append(key)
    above = reach(found, artifacts.parents, _steps(term["up"]))
    return {*above, *reach(found, children.__getitem__, _steps(term["down"]))}


def _steps(plus: str | None) -> int:
    return 0 if plus is None else int(plus.strip("+") or -1)


def _named(node: Node, pattern: str) -> bool:
    if node["resource_type"] in ("source", "exposure"):
        return False
    fqn = node["fqn"]
    starts = (".".join(fqn[at:end]) for at in (0, 1) for end in range(at + 1, len(fqn) + 1))
    names = [node["name"], f"{node['name']}.v{node.get('version')}", *starts]
    return any(fnmatchcase(name, pattern) for name in names)


def _under(node: Node, pattern: str) -> bool:
    path = PurePosixPath(node["original_file_path"].replace("\\", "/"))
    places = [path, path.name, *path.parents]
    return any(fnmatchcase(str(place), str(PurePosixPath(pattern))) for place in places)


def _source(node: Node, pattern: str) -> bool:
    source = node.get("source_name")
    return bool(source) and any(
        fnmatchcase(n, pattern) for n in (f"{source}", f"{source}.{node['name']}")
    )


_METHODS: dict[str, Callable[[Node, str], bool]] = {
    "fqn": _named,
    "path": _under,
    "source": _source,
    "tag": lambda node, pattern: any(fnmatchcase(tag, pattern) for tag in node.get("tags", [])),
    "package": lambda node, pattern: fnmatchcase(node["package_name"], pattern),
    "exposure": lambda node, pattern: (
        node["resource_type"] == "exposure" and fnmatchcase(node["name"], pattern)
    ),
}
