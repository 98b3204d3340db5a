"""Narrowing an incident to the columns that are bad, so that it spares what reads only others."""

from collections.abc import Sequence

from graphs.models import Dataset
from graphs.services.lock import record_lock
from lineage_core.errors import BacktrailError
from lineage_core.wording import did_you_mean
from triage.models import Cause, Incident
from triage.selectors.causes import causes_of, columns_of
from triage.services.following import marks_outdate
from triage.services.log import log, require_open


@record_lock()
def incident_narrow(
    *, incident: Incident, dataset: Dataset | None, columns: Sequence[str], reason: str, actor: str
) -> None:
    """No columns widen it again. Pauses stay as they are, until a person resumes them."""
    require_open(incident)
    causes = causes_of(incident).filter(by_hand=False)
    if dataset:
        causes = causes.filter(dataset__group=dataset.group_id)
    chosen = narrowed(list(causes), columns)
    Cause.objects.bulk_update(chosen, ["columns"])
    told = {"dataset": str(chosen[0].dataset), "columns": chosen[0].columns}
    log(incident, actor, "incident.narrow" if columns else "incident.widen", reason, **told)
    marks_outdate(incident)


def narrowed(causes: list[Cause], columns: Sequence[str]) -> list[Cause]:
    """A misspelt column would feed nothing and so clear everything, which is why it is refused."""
    groups = {cause.dataset.group_id if cause.dataset else None for cause in causes}
    if len(groups) != 1 or None in groups:
        raise BacktrailError("Columns belong to one dataset. Name one that was reported as bad.")
    known = {name.casefold(): name for name in columns_of(causes)}
    for name in columns:
        if name.casefold() not in known:
            hint = did_you_mean(name.casefold(), known)
            raise BacktrailError(f"No column {name!r} of {causes[0].dataset} is recorded.{hint}")
    for cause in causes:
        cause.columns = sorted({known[name.casefold()] for name in columns})
    return causes
