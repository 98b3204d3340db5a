import re

from django import template

from triage.wording import findings, history, journeys, values
from triage.wording import traces as wording

register = template.Library()

register.filter(findings.finding_text)
register.filter("finding_evidence", findings.evidence_text)
register.filter(history.account_lines)
register.filter(history.new_data_text)
register.filter(findings.segment_text)
register.filter(journeys.journey_text)
register.filter(wording.off_text)
register.filter(wording.gap_text)
register.filter(values.key_text)
register.filter(wording.owner_text)
register.filter(values.change_text)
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
def number_text(number: float | None) -> str:
    return "" if number is None else values.number_text(number)


@register.filter
def rough_text(number: float | None) -> str:
    return "" if number is None else values.rough_text(number)


@register.filter
def percent(fraction: float) -> str:
    return f"{values.number_text(fraction * 100)}%"
