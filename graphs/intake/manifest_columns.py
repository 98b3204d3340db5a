"""The column edges that `run.json` states for a stage."""

from collections.abc import Iterator, Mapping
from typing import Any

from backtrail._columns.graph import How
from graphs.analysis.derivations import ColumnEdge
from graphs.analysis.names import Name
from graphs.intake.errors import BadFile, over_limit
from graphs.intake.folders import MANIFEST
from lineage_core import limits


def refuse_too_many_edges(stages: list[dict[str, Any]]) -> None:
    """What picks a stage's rows is said once, and counts for each of its columns."""
    most = limits.EDGES_PER_EVENT
    if sum(len(m["inputs"]) + len(s["picked_by"]) for s in stages for m in s["derivation"]) > most:
        raise over_limit(MANIFEST, most, "column edges")


def column_edges(
    run: dict[str, Any], stage: dict[str, Any], written: Mapping[str, Name]
) -> Iterator[ColumnEdge]:
    """`written`: the dataset of each stage."""
    if not stage["derivation"]:
        return

    def name_of(via: dict[str, Any]) -> Name | None:
        if "dataset" in via:
            return Name(via.get("namespace", run["namespace"]), via["dataset"])
        return written.get(via["stage"])

    family = {stage["name"], stage["part_of"]}
    own = (s for s in run["stages"] if s["name"] in family or s["part_of"] == stage["name"])
    read = {name_of(via) for each in own for via in each.get("inputs", ())}

    def edge(made: dict[str, Any], origin: dict[str, Any], expression: str) -> ColumnEdge:
        if (source := name_of(origin)) is None or source not in read:
            told = f"{stage['name']!r} derives from {origin.get('stage') or origin['dataset']!r}"
            raise BadFile(MANIFEST, f"a column of {told}, which is not among its inputs.")
        kinds = () if origin["kind"] == "direct" else (origin["kind"],)
        how = How(kinds, origin["expression"] or expression, made["rule"])
        masks = how.is_direct and (made["masking"] or origin["masking"])
        return ColumnEdge(source, origin["column"], made["column"], how._replace(masks=masks))

    for made in stage["derivation"]:
        yield from (edge(made, origin, made["expression"]) for origin in made["inputs"])
        yield from (edge(made, origin, "") for origin in stage["picked_by"])
