from graphs.analysis.record import Expired
from graphs.models import Run, Version
from lineage_core.errors import BacktrailError, Conflict


def gone(**version: object) -> BacktrailError:
    """Why something of a version was removed under its reader."""
    written = Version.objects.filter(**version).values("run__parent")
    run = Run.objects.of_pipelines().filter(uid__in=written).get()
    if run.rows_expired_at:
        return Expired(str(run), run.rows_expired_at)
    return Conflict(f"The rows of {run} changed while they were being read. Ask again.")
