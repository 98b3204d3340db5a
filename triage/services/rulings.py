"""A person marks or clears one output. The worker then follows that through."""

from django.db.models import Q

from graphs.models import Dataset, Mark, Version
from graphs.services.lock import record_lock
from lineage_core.errors import Conflict
from triage.models import Cause, Clearance, Incident
from triage.services import causes
from triage.services.following import marks_outdate
from triage.services.log import log, names, require_open


@record_lock()
def output_mark(
    *, incident: Incident, dataset: Dataset, version: Version | None, reason: str, actor: str
) -> None:
    """No version means the dataset's newest. It takes back a person's clearance too."""
    require_open(incident)
    if version := version or causes.newest_of(dataset):
        cause = Cause(kind=Cause.Kind.VERSION, dataset=version.dataset, version=version)
    else:
        since = incident.marking.onset or incident.opened_at
        cause = Cause(kind=Cause.Kind.WINDOW, dataset=dataset, since=since)
    cause.incident, cause.by_hand = incident, True
    cause.save()
    cleared = Q(version=None) | _about(dataset, version)
    incident.clearances.filter(cleared, dataset__group=dataset.group_id).delete()
    log(incident, actor, "output.mark", reason, outputs=[str(cause)])
    marks_outdate(incident)


@record_lock()
def output_clear(
    *, incident: Incident, dataset: Dataset, version: Version | None, reason: str, actor: str
) -> None:
    """With no version: each of the dataset's that is marked now."""
    require_open(incident)
    marks = Mark.objects.filter(_about(dataset, version), incident=incident.pk)
    told = {"incident": incident, "actor": actor, "reason": reason}
    clearances = [
        Clearance(dataset=mark.dataset, version=mark.version, **told)
        for mark in marks.select_related("dataset", "version__dataset")
    ]
    if not clearances:
        raise Conflict(f"Incident {incident.pk} has not marked {version or dataset}.")
    incident.clearances.filter(version__in=marks.values("version__pk")).delete()
    Clearance.objects.bulk_create(clearances)
    log(incident, actor, "output.clear", reason, outputs=names(clearances))
    marks_outdate(incident)


def _about(dataset: Dataset, version: Version | None) -> Q:
    return Q(version__whole=version.whole_id) if version else Q(dataset__group=dataset.group_id)
