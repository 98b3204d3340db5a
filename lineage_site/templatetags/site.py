from django import template
from django.conf import settings

from lineage_site import navigation
from lineage_site.demo.tour import Suggestion, suggestions

register = template.Library()

register.simple_tag(navigation.sections)
register.simple_tag(navigation.tabs)


@register.simple_tag
def demo_tour() -> list[Suggestion]:
    return suggestions() if settings.IS_DEMO else []
