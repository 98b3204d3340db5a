from django import template
from django.db import DatabaseError, InterfaceError

from lineage_core.work import parking

register = template.Library()


@register.simple_tag
def work_trouble() -> parking.Trouble | None:
    try:
        return parking.trouble()
    except (DatabaseError, InterfaceError):  # The page that says so must still be drawn.
        return None
