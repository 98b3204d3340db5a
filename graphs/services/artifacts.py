"""Versions that have a fingerprint and no rows, such as a model file."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from django.utils import timezone

from graphs.analysis import names
from graphs.analysis.names import Name
from graphs.analysis.timeline import Mode
from graphs.models import Dataset, Job, Run, Version
from graphs.selectors.versions import versions_taken
from graphs.services.catalog import Statement, catalog_note
from graphs.services.derived import derived_refresh
from graphs.services.edges import edge_declare
from graphs.services.lock import record_lock
from lineage_core.audit import audit
from lineage_core.errors import Conflict


@record_lock()
def artifact_register(
    *,
    namespace: str,
    dataset: str,
    version: str,
    sha256: str,
    actor: str,
    run_id: str = "",
    written_at: datetime | None = None,
    inputs: Sequence[Version] = (),
    **details: Any,
) -> tuple[Version, bool]:
    """Returns the version, and whether it is new."""
    name, fingerprint = Name(namespace, dataset), f"sha256:{sha256.lower()}"
    namesakes = versions_taken(name, version, names.run_id(run_id))
    if other := namesakes.exclude(fingerprint__in=["", fingerprint]).first():
        raise Conflict(
            f"{other} is already recorded with the fingerprint {other.fingerprint}. "
            "A version is never overwritten: give this content a version of its own."
        )
    known = namesakes.filter(from_events=False).first()
    made = known or _record(
        name,
        Run(
            uid=Run.uid_for("artifact", *name, version, ""),
            name=version,
            openlineage_id=names.run_id(run_id),
            ran_by=actor,
            at=written_at or timezone.now(),
        ),
        fingerprint=fingerprint,
        **details,
    )
    for source in inputs:
        edge_declare(source=source, target=made, actor=actor)
    return made, not known


def _record(name: Name, run: Run, **fields: Any) -> Version:
    job = name._replace(name=f"register {name.name}")
    facts = {"stage type": fields["type"]} if fields.get("type") else {}
    catalog_note([Statement(Job, job), Statement(Dataset, name, run.at.isoformat(), facts)])
    run.origin, run.job_id, run.finished_at = Run.Origin.ARTIFACT, job.id, run.at
    run.save()
    fields |= {"name": run.name, "mode": Mode.REPLACE, "mode_evidence": "its registration"}
    version = Version.written_by(run, name.id, **fields)
    version.save()
    derived_refresh([name.id])
    version.refresh_from_db()
    audit(actor=run.ran_by, action="artifact.register", subject=version, sha=version.fingerprint)
    return version
