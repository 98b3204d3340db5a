import json

from django import template

from lineage_core import wording

register = template.Library()

register.filter(wording.count)


@register.filter
def as_json(value: object) -> str:
    """For a data attribute. The template escapes it like any other text."""
    return json.dumps(value)
