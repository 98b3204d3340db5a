"""Tags on columns, and ticks on the purge checklist."""

import re
from collections.abc import Iterable, Mapping
from typing import Any
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from graphs.analysis.derivations import enclosing
from graphs.models import ColumnTag, Dataset, Purge
from graphs.selectors.columns import column_names
from graphs.selectors.ever import EveryHop
from graphs.selectors.profiles import profile_of
from graphs.selectors.sensitive import Checklist
from lineage_core import limits
from lineage_core.audit import audit
from lineage_core.errors import BacktrailError, NotFound
from lineage_core.wording import did_you_mean

_SENSITIVE = {"confidential", "pci", "personal", "phi", "pii", "restricted", "secret", "sensitive"}
_DENIALS = {"0", "false", "no", "non", "none", "not"}


@transaction.atomic
def column_tag(*, dataset: Dataset, column: str, label: str, actor: str) -> ColumnTag:
    if not (column := column.strip()):
        raise BacktrailError("column: Name the column.")
    _refuse_unknown(dataset, column)
    tag = ColumnTag.on(dataset.pk, column, label=label or "sensitive", tagged_by=actor)
    tag.save()
    audit(actor=actor, action="column.tag", subject=tag, id=str(dataset.pk), label=tag.label)
    return tag


@transaction.atomic
def column_untag(*, tag: ColumnTag, actor: str) -> None:
    if ColumnTag.objects.filter(pk=tag.pk, withdrawn=False).update(withdrawn=True):
        audit(actor=actor, action="column.untag", subject=tag, id=str(tag.dataset_id))


def tags_state(stated: Iterable[tuple[UUID, Mapping[str, str]]]) -> None:
    """From tags facets. They add up: a producer that knows of none must not lay a column bare."""
    tags = [
        ColumnTag.on(dataset, tag["field"].strip(), label=label)
        for dataset, tag in stated
        if tag.get("field", "").strip() and (label := _label(tag))
    ]
    ColumnTag.objects.bulk_create(tags, ignore_conflicts=True)


def purge_tick(*, dataset: Dataset, done: bool, note: str, actor: str) -> None:
    item = next((i for i in Checklist().items if i.profile.dataset.pk == dataset.group_id), None)
    if item is None:
        raise NotFound(f"{dataset} is not on the checklist: no sensitive column leads to it.")
    newest = item.profile.last_attempt
    with transaction.atomic():
        Purge.objects.filter(dataset__group=dataset.group_id).delete()
        if done:
            told = {"version": newest, "columns": item.columns, "at": timezone.now()}
            Purge(dataset=dataset, actor=actor, note=note, **told).save()
        about: dict[str, Any] = {"id": dataset.pk, "columns": item.columns}
        about["version"] = newest and newest.uid
        action = "purge.tick" if done else "purge.untick"
        audit(actor=actor, action=action, subject=dataset, reason=note, **about)


def _label(tag: Mapping[str, str]) -> str:
    """Such as `pii: true`, `contains_pii`, `pii: email` or `classification: restricted`."""
    key, value = (set(re.findall(r"[a-z0-9]+", tag.get(p, "").lower())) for p in ("key", "value"))
    denied = key & _DENIALS or (value & _DENIALS and value <= _DENIALS | _SENSITIVE)
    if denied or not (key | value) & _SENSITIVE:
        return ""
    return tag["key" if key & _SENSITIVE else "value"][: limits.NAME_LENGTH]


def _refuse_unknown(dataset: Dataset, column: str) -> None:
    """A misspelt tag would protect nothing, and seem to."""
    (past := EveryHop()).load([dataset.group_id])
    if not (known := past.columns[dataset.group_id]):
        return
    known |= {name.casefold() for name in column_names(profile_of(dataset))}
    name = column.casefold()
    if known.isdisjoint([name, *enclosing(name)]):
        hint = did_you_mean(name, known)
        raise NotFound(f"{dataset} has no column {column!r}.{hint}")
