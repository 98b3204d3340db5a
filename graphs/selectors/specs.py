"""Looks up mappings, contracts and metrics."""

from collections.abc import Mapping
from uuid import UUID

from django.db.models import QuerySet

from graphs.analysis.specs import Sort
from graphs.models import Dataset, Spec, SpecField
from lineage_core.wording import count, some


def specs(
    *, system: str = "", entity: str = "", field: str = "", version: str = ""
) -> QuerySet[Spec]:
    """Those that name such a dataset or field at either end, under any alias."""
    found = Spec.objects.filter(**({"version": version} if version else {}))
    if system or entity or field:
        named = SpecField.objects.all()
        if system or entity:
            named = named.filter(dataset__group__in=groups_named(system=system, entity=entity))
        if field:  # What takes a whole dataset takes each of its fields.
            named = named.filter(field__in=[field.casefold(), *([""] if entity else [])])
        found = found.filter(pk__in=named.values("spec"))
    return found.order_by("-active", "title", "pk")


def specs_naming(dataset: Dataset) -> QuerySet[Spec]:
    named = SpecField.objects.filter(dataset__group=dataset.group_id)
    return specs().filter(pk__in=named.values("spec"))


def groups_named(*, system: str, entity: str) -> QuerySet[Dataset, UUID]:
    """In any letter case, since people type these."""
    asked = {"namespace__iexact": system, "name__iexact": entity}
    found = Dataset.objects.filter(**{lookup: text for lookup, text in asked.items() if text})
    return found.values_list("group", flat=True)


def summary_of(
    counts: Mapping[Sort, int], *, system: str, entity: str, field: str, version: str
) -> str:
    """Such as "2 mappings and 1 metric name invoices.total." """
    found = some([count(number, sort) for sort, number in counts.items() if number]) or "Nothing"
    one = sum(counts.values()) <= 1
    sought = " in ".join(filter(None, [".".join(filter(None, [entity, field])), system]))
    told = (
        f"{'names' if one else 'name'} {sought}" if sought else f"{'is' if one else 'are'} declared"
    )
    return f"{found} {told}{f' at version {version}' if version else ''}."
