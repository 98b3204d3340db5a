import re

from django import template

from triage.wording import traces as wording

register = template.Library()

register.filter(wording.finding_text)
register.filter(wording.gap_text)
register.filter(wording.key_text)
register.filter(wording.owner_text)
register.filter(wording.change_text)
register.filter(wording.code_change_text)
register.filter(wording.comparison_notes)

_CELL_SHOWN = 200


@register.filter
def cell_text(cell: str | None) -> str:
    """Spaces around a cell break joins, so they are made visible."""
    if cell is None:
        return "\N{EN DASH}"
    text = cell[:_CELL_SHOWN] + ("…" if cell[_CELL_SHOWN:] else "")
    return re.sub(r"^\s+|\s+$", lambda spaces: "\N{OPEN BOX}" * len(spaces[0]), text)


@register.filter
def percent(fraction: float) -> str:
    return f"{wording.number_text(fraction * 100)}%"
