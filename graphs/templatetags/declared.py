from typing import Any

from django import template
from django.urls import reverse

from graphs.analysis.names import Name
from graphs.intake.specs.fields import listed
from graphs.models import Dataset
from graphs.selectors.agreement import agreement
from graphs.selectors.specs import specs_naming

register = template.Library()

_SHOWN = 8

register.filter(listed)


@register.filter
def dataset_url(system: str, entity: str) -> str:
    return reverse("dataset", args=[Name(system, entity).id])


@register.inclusion_tag("graphs/_declared.html", takes_context=True)
def declared_lineage(context: template.Context, dataset: Dataset) -> dict[str, Any]:
    """For a dataset's page. It shows nothing where nothing is declared."""
    found = specs_naming(dataset)
    shown = list(found.order_by("-active", "sort", "title", "pk")[:_SHOWN])
    if not shown:
        return {}
    compared = agreement([dataset.group_id])
    return {
        "user": context.get("user"),
        "dataset": dataset,
        "specs": shown,
        "total": found.count(),
        "agreement": compared,
        "lines": compared.disagreements[:_SHOWN],
    }
