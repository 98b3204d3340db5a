"""Which nodes to ask about, which to leave out, and how to tell dbt."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import PureWindowsPath

from backtrail._dbt.arguments import SELECTION, Arguments
from backtrail._dbt.project import Node, Project
from backtrail._reach import reach

WRITES = {
    "build": ("model", "seed", "snapshot"),
    "run": ("model",),
    "seed": ("seed",),
    "snapshot": ("snapshot",),
}
HAS_DATASET = ("model", "seed", "snapshot", "source")
TESTS = ("test", "unit_test")
EXPORTS = ("saved_query",)


def written(project: Project, command: str) -> set[str]:
    """An ephemeral model is only ever part of its children."""
    return {
        key
        for key in project.selected
        if project.nodes[key]["resource_type"] in WRITES[command]
        and project.nodes[key]["config"].get("materialized") != "ephemeral"
    }


def with_ancestors(project: Project, keys: Iterable[str]) -> set[str]:
    found = reach(keys, lambda key: project.parents.get(key, []))
    # A model of another project is a parent, and may be missing from the manifest.
    return {k for k in found if project.nodes.get(k, {}).get("resource_type") in HAS_DATASET}


def with_descendants(project: Project, keys: Iterable[str]) -> dict[str, str]:
    """Maps each node to the nearest of `keys` above it."""
    children = defaultdict(list)
    for child, parents in project.parents.items():
        for parent in parents:
            children[parent].append(child)
    return reach(sorted(keys), children.__getitem__)


def narrowed(arguments: Arguments, project: Project, blocked: Collection[str]) -> Arguments | None:
    """The same command without the blocked nodes, or None if it would then do nothing."""
    kinds = WRITES[arguments.command] + (TESTS + EXPORTS if arguments.command == "build" else ())
    selected = {k for k in project.selected if project.nodes[k]["resource_type"] in kinds}
    kept = [project.nodes[key] for key in sorted(selected) if key not in blocked]
    if not kept:
        return None
    by_default = project.has_default_selector and not arguments.has("--select", "--exclude")
    if arguments.has("--selector") or by_default:
        # dbt ignores --exclude beside --selector, and drops a default selector on seeing one.
        arguments = arguments.without(SELECTION).adding("--indirect-selection", "empty")
        return arguments.adding("--select", *map(_selector, kept))
    dropped = [project.nodes[key] for key in sorted(selected) if key in blocked]
    # dbt excludes a model's tests with it.
    selectors = [_selector(node) for node in dropped if node["resource_type"] not in TESTS]
    return arguments.adding("--exclude", *selectors)


def _selector(node: Node) -> str:
    """dbt cannot select by id. A name also matches a folder, a version or a package's namesake."""
    kind, package = node["resource_type"], node["package_name"]
    if kind in ("unit_test", "saved_query"):
        return f"{kind}:{package}.{_pattern(node['name'])}"
    file = PureWindowsPath(node["original_file_path"]).name  # It splits at either slash.
    fqn = _pattern(".".join(node["fqn"]))
    return f"fqn:{fqn},file:{_pattern(file)},package:{package},resource_type:{kind}"


def _pattern(text: str) -> str:
    """Spaces, commas and the like are operators, with no way to quote them."""
    return re.sub(r"[^\w.-]", "?", text)
