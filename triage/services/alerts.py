from datetime import datetime

from django.utils.text import Truncator

from graphs.analysis.names import id_for
from graphs.models import Dataset
from graphs.selectors.datasets import dataset_named
from lineage_core import limits
from lineage_core.errors import BacktrailError, NotFound
from lineage_core.namespaces import UNLIMITED, Limit
from lineage_core.wording import some
from triage.models import Incident
from triage.services import causes
from triage.services.opening import incident_open


def alert_receive(
    *,
    title: str,
    dataset: str,
    namespace: str,
    version: str,
    at: datetime | None,
    key: str,
    actor: str,
    severity: str,
    note: str,
    limit: Limit = UNLIMITED,
) -> tuple[Incident, bool]:
    """It may outrun the events of the version that it names."""
    limit.require(filter(None, [namespace]), "That dataset")
    found = causes.once_folded(lambda: _dataset(namespace, dataset, limit))
    if version:
        name = {"namespace": found.namespace, "dataset": found.name, "version": version}
        reported = causes.of_version(**name, ahead=True)
    else:
        reported = causes.of_dataset(dataset=found, at=at)
    for cause in reported:
        cause.alert = str(id_for(*found.full_name, version, key or title))
    brief = Truncator(title).chars(limits.TITLE_LENGTH)
    return incident_open(title=brief, causes=reported, actor=actor, severity=severity, note=note)


def _dataset(namespace: str, name: str, limit: Limit) -> Dataset:
    if namespace:
        return dataset_named(namespace=namespace, dataset=name)
    found = list(Dataset.objects.filter(limit.on(), name=name).order_by("namespace"))
    if not found:
        raise NotFound(f"There is no dataset {name!r}{f' in {limit}' if limit else ''}.")
    if len({each.group_id for each in found}) > 1:
        spaces = some([each.namespace for each in found])
        raise BacktrailError(f"{name!r} is in several namespaces ({spaces}): name one.")
    return found[0]
