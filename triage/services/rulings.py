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
    """What a person had cleared is just taken back. No version means the dataset's newest."""
    require_open(incident)
    cleared = incident.clearances.filter(_about(dataset, version))
    outputs = names(cleared)
    cleared.delete()
    if outputs:
        marked = []
    elif version:
        marked = [Cause(kind=Cause.Kind.VERSION, dataset=version.dataset, version=version)]
    elif not Version.objects.filter(dataset__group=dataset.group_id).writes().exists():
        marked = causes.of_window(
            dataset=dataset, since=incident.marking.onset or incident.opened_at
        )
    else:
        marked = causes.of_dataset(dataset=dataset)
    for cause in marked:
        cause.incident, cause.by_hand = incident, True
        cause.save()
    log(incident, actor, "output.mark", reason, outputs=names(marked) or outputs)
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
