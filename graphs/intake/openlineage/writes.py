"""A run's output, as a version."""

import re
from typing import Any

from graphs.analysis.derivations import Derivation
from graphs.analysis.names import Name
from graphs.analysis.timeline import Mode, Status
from graphs.intake.loose import Loose
from graphs.intake.openlineage.accumulate import Accumulated, Use
from graphs.intake.openlineage.queries import derivations_of
from graphs.intake.openlineage.statements import kind_of, schema_of
from graphs.intake.openlineage.subsets import is_exact, partitions_of
from graphs.models import Document, Run, Version

_MATERIALISATIONS = {
    **dict.fromkeys(["VIEW", "EPHEMERAL"], Mode.VIEW),
    **dict.fromkeys(["TABLE", "SEED", "MATERIALIZED_VIEW"], Mode.REPLACE),
    **dict.fromkeys(["INCREMENTAL", "SNAPSHOT"], Mode.APPEND),
}
_LIFECYCLE = {
    **dict.fromkeys(["CREATE", "DROP", "OVERWRITE", "RENAME", "TRUNCATE"], Mode.REPLACE),
    "ALTER": Mode.APPEND,
}


def versions_of(run: Run, told: Accumulated) -> list[Version]:
    inputs, outputs = (
        {name: use.facets for name, use in side.items()} for side in (told.inputs, told.outputs)
    )
    found = derivations_of(inputs, outputs, told.job_facets, (run.interval_start, run.interval_end))
    return [_version(run, told, name, found[name]) for name in outputs]


def _version(run: Run, told: Accumulated, dataset: Name, derivation: Derivation | None) -> Version:
    use = told.outputs[dataset]
    facets = Loose(use.facets)
    lifecycle = facets["lifecycleStateChange"]["lifecycleStateChange"].word
    mode, evidence = _mode(run, Loose(told.run_facets), use, lifecycle)
    if mode == Mode.VIEW and lifecycle == "ALTER" and not told.inputs:
        mode, evidence = Mode.APPEND, "the lifecycle facet (ALTER)"  # Its query is as it was.
    content = _content(facets)
    # What a completed run said of its output stands. Spark first counts 0 where it cannot count.
    first = {} if run.streaming else _content(Loose(use.at_completion))
    first = {field: value for field, value in first.items() if value}
    return Version.written_by(
        run,
        dataset.id,
        from_events=True,
        status=_status(run),
        written_at=run.started_at if run.streaming else run.at,
        mode=mode,
        mode_evidence=evidence,
        lifecycle=lifecycle if lifecycle in _LIFECYCLE else "",
        partitions=[] if run.streaming else partitions_of(use.subsets),
        restated=any(content[field] not in (value, None, "") for field, value in first.items()),
        schema=schema_of(facets["schema"]),
        derivation=Document.of(derivation),
        contract_version=facets["backtrail"]["contractVersion"].text,
        corrects=facets["backtrail"]["corrects"].text,
        **content | {"name": content["name"] or run.uid} | first,
    )


def _status(run: Run) -> Status:
    if run.streaming or run.state == Run.State.COMPLETE:
        return Status.PUBLISHED
    return Status.UNFINISHED if run.state == Run.State.RUNNING else Status.FAILED


def _content(facets: Loose) -> dict[str, Any]:
    digest = facets["backtrail"]["sha256"].text.lower()
    return {
        "name": facets["version"]["datasetVersion"].text,
        "fingerprint": f"sha256:{digest}" if re.fullmatch("[0-9a-f]{64}", digest) else "",
        "row_count": facets["outputStatistics"]["rowCount"].count,
        "byte_count": facets["outputStatistics"]["size"].count,
    }


def _mode(run: Run, run_facets: Loose, use: Use, lifecycle: str) -> tuple[str, str]:
    """The first evidence that there is, and its name."""
    facets = Loose(use.facets)
    if any(use.subsets):
        exact = partitions_of(use.subsets) and all(map(is_exact, use.subsets))
        return Mode.REPLACE if exact and not run.streaming else Mode.APPEND, "the subset facet"
    materialised = facets["dbt_model"]["config"]["materialized"].word
    if materialised == "INCREMENTAL" and run_facets["dbt_run"]["full_refresh"].flag:
        return Mode.REPLACE, "dbt's full refresh"
    if materialised in _MATERIALISATIONS:
        return _MATERIALISATIONS[materialised], f"dbt's materialisation ({materialised.lower()})"
    if kind_of(facets["datasetType"]) == "view":
        return Mode.VIEW, "the datasetType facet"
    if lifecycle in _LIFECYCLE:
        return _LIFECYCLE[lifecycle], f"the lifecycle facet ({lifecycle})"
    return "", ""
