from django import template

from triage.models import BlindSpot
from triage.selectors.blind_spots import KINDS

register = template.Library()


@register.filter
def why(spot: BlindSpot) -> str:
    return KINDS[spot.kind].why
