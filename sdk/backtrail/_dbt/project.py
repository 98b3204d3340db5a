"""What dbt makes of a project and a selection, learned by running `dbt ls`."""

import json
import os
import shutil
import subprocess
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from backtrail._dbt.arguments import Arguments
from backtrail._errors import BacktrailError

Node = dict[str, Any]
SECTIONS = (
    "nodes",
    "sources",
    "unit_tests",
    "exposures",
    "metrics",
    "semantic_models",
    "saved_queries",
)


@dataclass(frozen=True)
class Project:
    nodes: dict[str, Node]
    parents: dict[str, list[str]]
    selected: frozenset[str]
    has_default_selector: bool


def program(name: str) -> str:
    found = shutil.which(name)
    if not found:
        raise BacktrailError(f"`{name}` is not on PATH.")
    return found


def folder(arguments: Arguments) -> Path:
    if given := arguments.value("--project-dir"):
        return Path(given)
    here = Path.cwd()
    return next((p for p in (here, *here.parents) if (p / "dbt_project.yml").exists()), here)


def load(arguments: Arguments) -> Project:
    # A folder of our own, since the project's may hold the state that the build compares with.
    with tempfile.TemporaryDirectory() as scratch:
        target = folder(arguments) / (arguments.value("--target-path") or "target")
        with suppress(OSError):  # It only saves time.
            shutil.copy(target / "partial_parse.msgpack", scratch)
        output = _list(arguments, scratch)
        try:
            manifest = json.loads(Path(scratch, "manifest.json").read_bytes())
            nodes = {key: node for s in SECTIONS for key, node in manifest.get(s, {}).items()}
            project = Project(
                nodes=nodes,
                parents=manifest["parent_map"],
                selected=_listed(output),
                has_default_selector=any(s.get("default") for s in manifest["selectors"].values()),
            )
        except (OSError, ValueError, KeyError) as error:
            raise BacktrailError(f"Cannot read what `dbt ls` wrote: {error!r}") from None
    if strange := project.selected - nodes.keys():
        raise BacktrailError(f"dbt selects {min(strange)!r}, a kind of node that is not known.")
    if not project.selected and "No nodes selected" not in output:
        raise BacktrailError(f"Cannot tell what dbt selects from its output:\n{output}")
    return project


def _list(arguments: Arguments, scratch: str) -> str:
    command = [program("dbt"), "ls", *arguments.words_for_listing(), "--target-path", scratch]
    command += ["--output", "json", "--output-keys", "unique_id", "--write-json"]
    command += ["--log-format", "text", "--log-level", "info", "--no-quiet", "--no-use-colors"]
    env = dict(os.environ)
    if arguments.command != "build":  # These would hide from us what the command still writes.
        for name in ("DBT_RESOURCE_TYPES", "DBT_EXCLUDE_RESOURCE_TYPES"):
            env.pop(name, None)
    try:
        done = subprocess.run(
            command, env=env, capture_output=True, encoding="utf-8", errors="replace"
        )
    except OSError as error:
        raise BacktrailError(f"Cannot run `dbt ls`: {error}") from None
    if done.returncode:
        raise BacktrailError(f"`dbt ls` failed:\n{done.stdout}{done.stderr}".rstrip())
    return done.stdout


def _listed(output: str) -> frozenset[str]:
    """dbt's log shares the stream, and older versions put the time before every line."""
    starts = [(line, line.find('{"unique_id"')) for line in output.splitlines()]
    return frozenset(json.loads(line[at:])["unique_id"] for line, at in starts if at >= 0)
