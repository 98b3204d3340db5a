from django import template

from graphs.selectors.work import folding_hold_up

register = template.Library()

register.simple_tag(folding_hold_up)


@register.filter
def partition_text(partition: dict[str, str]) -> str:
    """A location is kept as a dimension for each step of its path."""
    dimensions = sorted(partition.items())
    if all(name.startswith("/") for name, _ in dimensions):
        return "/".join(step for _, step in dimensions)
    return ", ".join(f"{name} = {value}" for name, value in dimensions)
