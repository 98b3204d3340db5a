"""What `dbt build` left in a project's target folder."""

import json
import os
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any, Self

import yaml

from backtrail._dbt.project import Node
from backtrail._errors import BacktrailError

TABLES = ("model", "seed", "snapshot", "source")


@dataclass(frozen=True)
class Artifacts:
    folder: Path
    target: Path
    manifest: dict[str, Any]
    results: dict[str, Any]

    @classmethod
    def read(cls, folder: Path, target_path: str | None) -> Self:
        try:
            project = yaml.safe_load((folder / "dbt_project.yml").read_bytes())
            configured = project.get("target-path")
        except (OSError, yaml.YAMLError, AttributeError) as error:
            raise BacktrailError(f"{folder} is no dbt project: {error}") from None
        target = folder / (
            target_path or os.environ.get("DBT_TARGET_PATH") or configured or "target"
        )
        try:
            manifest = json.loads((target / "manifest.json").read_bytes())
            _ = manifest["nodes"], manifest["sources"], manifest["parent_map"]
            manifest["metadata"].setdefault("project_name", project.get("name"))
        except (OSError, ValueError, KeyError, TypeError) as error:
            problem = f"Cannot read {target / 'manifest.json'} ({type(error).__name__})."
            raise BacktrailError(
                f"{problem} Run `dbt build` first, or give --target-path."
            ) from None
        results = {}
        with suppress(OSError, ValueError):
            results = json.loads((target / "run_results.json").read_bytes())
        return cls(folder, target, manifest, results)

    @property
    def project(self) -> str:
        return str(self.manifest["metadata"]["project_name"])

    @cached_property
    def nodes(self) -> dict[str, Node]:
        """Those that stand for a table, upstream first."""
        every = self.manifest["nodes"] | self.manifest["sources"]
        order = TopologicalSorter({key: self.parents(key) for key in sorted(every)}).static_order()
        return {
            key: every[key] for key in order if every.get(key, {}).get("resource_type") in TABLES
        }

    def parents(self, key: str) -> list[str]:
        found = self.manifest["parent_map"].get(key, [])
        return sorted({parent for parent in found if parent.partition(".")[0] in TABLES})

    @cached_property
    def stage_names(self) -> dict[str, str]:
        """Its own name, unless another has it too. The project's own model or seed keeps it."""
        own = {key: _versioned(node) for key, node in self.nodes.items()}
        uses, names = Counter(own.values()), {}
        for key, node in self.nodes.items():
            scope = node.get("source_name") or node["package_name"]
            is_first = "source_name" not in node and scope == self.project
            names[key] = own[key] if uses[own[key]] == 1 or is_first else f"{scope}.{own[key]}"
        uses = Counter(names.values())
        return {key: name if uses[name] == 1 else key for key, name in names.items()}

    @cached_property
    def tests(self) -> dict[str, list[Node]]:
        """The generic tests of each node that hold for all of its rows."""
        found = defaultdict(list)
        for _, test in sorted(self.manifest["nodes"].items()):
            if test.get("test_metadata") and not test["config"].get("where"):
                parents = self.parents(test["unique_id"])  # A source's tests name no attached node.
                found[test.get("attached_node") or "".join(parents)].append(test)
        return found

    @cached_property
    def exposed(self) -> set[str]:
        return {key for name in self.manifest.get("exposures", {}) for key in self.parents(name)}

    @cached_property
    def failures(self) -> list[str]:
        """The nodes that the last command could not build, or whose test failed."""
        bad = ("error", "fail", "skipped", "partial success")
        return [r["unique_id"] for r in self.results.get("results", []) if r.get("status") in bad]

    def argument(self, name: str) -> Any:
        """As the last dbt command was given it."""
        return self.results.get("args", {}).get(name)

    def sql(self, node: Node) -> str | None:
        """The manifest holds only what the last command compiled; the files outlast it."""
        if code := node.get("compiled_code"):
            return str(code)
        path: Path = self.target / "compiled" / node["package_name"] / node["original_file_path"]
        with suppress(OSError, ValueError):
            return path.read_text(encoding="utf-8")
        return None


def _versioned(node: Node) -> str:
    """Only models have versions."""
    version = node.get("version")
    return str(node["name"] if version is None else f"{node['name']}.v{version}")
