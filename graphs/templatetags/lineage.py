from django import template

register = template.Library()


@register.filter
def partition_text(partition: dict[str, str]) -> str:
    """A location is kept as a dimension for each step of its path."""
    dimensions = sorted(partition.items())
    if all(name.startswith("/") for name, _ in dimensions):
        return "/".join(step for _, step in dimensions)
    return ", ".join(f"{name} = {value}" for name, value in dimensions)
