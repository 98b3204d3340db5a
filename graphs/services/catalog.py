"""Jobs and datasets: what pipelines state of them, and what people set."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar
from uuid import UUID

from graphs.analysis.names import Name
from graphs.models import Alias, Dataset, Document, Job, Team
from graphs.services.aliases import aliases_state
from graphs.services.derived import declarations_refresh
from graphs.services.lock import record_lock
from graphs.services.sensitive import tags_state
from graphs.signals import graph_changed
from lineage_core import bulk
from lineage_core.audit import audit
from lineage_core.batches import batches

N = TypeVar("N", Job, Dataset)

SYMLINK, SYMLINKS_DELETED = "symlink ", "symlinks deleted"
PART = "part"


@dataclass(frozen=True)
class Statement:
    """On each topic the highest stamp wins, so the order of arrival does not matter."""

    model: type[Job] | type[Dataset]
    name: Name
    stamp: str = ""
    facts: Mapping[str, Any] = field(default_factory=dict)
    """None withdraws a fact, and a `Document` is kept as its digest."""


def catalog_note(statements: Iterable[Statement]) -> None:
    """Makes what is named, if it is new. Call this under the record's lock."""
    told = list(statements)
    told += (
        Statement(Dataset, on_s3)
        for statement in list(told)
        if statement.model is Dataset and (on_s3 := statement.name.on_s3)
    )
    facts = [fact for statement in told for fact in statement.facts.items()]
    documents_store(value for _, value in facts if isinstance(value, Document))
    teams = {value for topic, value in facts if topic.endswith("owner") and value}
    Team.objects.bulk_create([Team(name=name) for name in sorted(teams)], ignore_conflicts=True)

    jobs, datasets = _merged(Job, told), _merged(Dataset, told)
    aliases_state(datasets, [alias for dataset in datasets for alias in _aliases(dataset)])
    tagged = (each for each in told if each.model is Dataset and each.facts.get("tags"))
    tags_state((each.name.id, tag) for each in tagged for tag in each.facts["tags"])
    declarations_refresh(jobs)
    declarations_refresh(datasets)


@record_lock()
def dataset_set(*, dataset: Dataset, actor: str, **settings: Any) -> None:
    """Under all of its names, so that the settings hold whichever of them is shown."""
    if settings:
        Dataset.objects.filter(group__members=dataset).update(**settings)
        if "writes" in settings:
            graph_changed.send(Dataset, written=[dataset.pk])
        audit(actor=actor, action="dataset.set", subject=dataset, id=str(dataset.pk), **settings)


def documents_store(documents: Iterable[Document | None]) -> None:
    by_digest = {document.digest: document for document in documents if document}
    bulk.insert(by_digest.values(), ignore_conflicts=True)


def _merged(model: type[N], statements: list[Statement]) -> list[N]:
    statements = [statement for statement in statements if statement.model is model]
    ids = {name: name.id for name in {statement.name for statement in statements}}
    rows = {
        row.full_name: row
        for batch in batches(ids.values())
        for row in model.objects.filter(pk__in=batch)
    }
    for name in ids.keys() - rows.keys():
        own_group = {"group_id": ids[name]} if model is Dataset else {}
        rows[name] = model(id=ids[name], **name._asdict(), **own_group)
    for statement in statements:
        facts = rows[statement.name].facts
        for topic, value in statement.facts.items():
            if statement.stamp >= facts.get(topic, [""])[0]:
                facts[topic] = [statement.stamp, getattr(value, "digest", value)]
    for row in rows.values():
        row.stated_owner = row.stated.get("stage owner") or row.stated.get("owner", "")
        row.incidental = _is_incidental(row)
    bulk.upsert(rows.values(), fields=["facts", "stated_owner", "incidental"])
    return list(rows.values())


def _is_incidental(row: Job | Dataset) -> bool:
    """dbt reports each statement as a job, and gives each test an output. Parts are no outputs."""
    if isinstance(row, Job):
        return row.stated.get("kind") in ("dbt sql", PART)
    return bool(row.stated.get(PART)) or "dbt_test__audit." in row.name.lower()


def _aliases(dataset: Dataset) -> Iterator[Alias]:
    """Symlinks add up until one is deleted: two producers may each know a different name."""
    deleted = dataset.facts.get(SYMLINKS_DELETED, [""])[0]
    for topic, (stamp, _) in dataset.facts.items():
        if topic.startswith(SYMLINK) and stamp > deleted:
            other = UUID(topic.removeprefix(SYMLINK))
            if other != dataset.pk:
                yield Alias(dataset=dataset, same_as_id=other, origin=Alias.Origin.SYMLINK)
    if on_s3 := dataset.full_name.on_s3:
        yield Alias(dataset=dataset, same_as_id=on_s3.id, origin=Alias.Origin.SCHEME)
