"""The column edges that `run.json` states for a stage."""

from collections.abc import Iterator, Mapping
from typing import Any

from backtrail._columns.graph import How
from graphs.analysis.derivations import ColumnEdge
from graphs.analysis.names import Name
from graphs.intake.errors import BadFile
from graphs.intake.folders import MANIFEST
from lineage_core import limits


def column_edges(
    run: dict[str, Any], stage: dict[str, Any], written: Mapping[str, Name]
) -> Iterator[ColumnEdge]:
    """`written`: the dataset of each stage."""
    if not stage["derivation"]:
        return
    pickers, most = stage["picked_by"], limits.EDGES_PER_DERIVATION
    if sum(len(m["inputs"]) + len(pickers) for m in stage["derivation"]) > most:
        raise BadFile(MANIFEST, f"{stage['name']!r} has more than {most:,} column edges.")

    def name_of(via: dict[str, Any]) -> Name | None:
        if "dataset" in via:
            return Name(via.get("namespace", run["namespace"]), via["dataset"])
        return written.get(via["stage"])

    family = {stage["name"], stage["part_of"]}
    own = (s for s in run["stages"] if s["name"] in family or s["part_of"] == stage["name"])
    read = {name_of(via) for each in own for via in each.get("inputs", ())}
    for made in stage["derivation"]:
        for origin in (*made["inputs"], *pickers):
            if (source := name_of(origin)) is None or source not in read:
                told = (
                    f"{stage['name']!r} derives from {origin.get('stage') or origin['dataset']!r}"
                )
                raise BadFile(MANIFEST, f"a column of {told}, which is not among its inputs.")
            kinds = () if origin["kind"] == "direct" else (origin["kind"],)
            how = How(kinds, origin["expression"], made["rule"])
            if how.is_direct:
                expression = how.expression or made["expression"]
                how = how._replace(expression=expression, masks=made["masking"])
            yield ColumnEdge(source, origin["column"], made["column"], how)
