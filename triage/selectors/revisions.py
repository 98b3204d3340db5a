"""Whether the stages that a trace blames were made as in its baseline."""

from collections.abc import Iterable
from uuid import UUID

from graphs.models import Dataset, Version
from graphs.selectors.revisions import Revision, revision_of, revisions
from graphs.selectors.versions import versions
from triage.results import Finding


def revisions_of(findings: Iterable[Finding]) -> dict[str, Revision]:
    """By each finding's `version_id`, sources apart. With no twin, against the version before."""
    against = {UUID(finding["version_id"]): finding["baseline_run_id"] for finding in findings}
    blamed = versions().filter(uid__in=against).exclude(type=Dataset.Type.SOURCE)
    places = {
        uid: (run, part_of or stage)
        for uid, run, stage, part_of in blamed.values_list(
            "uid", "run__parent__uid", "run__name", "rows__part_of"
        )
    }
    stages = _stages({*against.values(), *(run for run, _ in places.values())}, places.values())
    pairs = {
        uid: (stages[run, stage], stages.get((against[uid], stage)))
        for uid, (run, stage) in places.items()
        if (run, stage) in stages
    }
    return {
        str(uid): found if found.earlier else revision_of(found.version)
        for uid, found in zip(pairs, revisions(pairs.values()), strict=True)
    }


def _stages(
    runs: Iterable[str | None], places: Iterable[tuple[str, str]]
) -> dict[tuple[str | None, str], Version]:
    named = versions().filter(run__parent__uid__in=runs, run__name__in={name for _, name in places})
    return {(version.run.parent_id, version.run.name): version for version in named}
