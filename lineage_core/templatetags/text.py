import json
import re
from collections.abc import Iterable
from datetime import datetime, timedelta

from django import template
from django.utils import timezone
from django.utils.html import format_html, format_html_join
from django.utils.text import Truncator

from lineage_core import wording

register = template.Library()

register.filter(wording.count)


@register.filter
def some(things: Iterable[object], most: int = 3) -> str:
    return wording.some([str(thing) for thing in things], most)


@register.filter
def duration(length: timedelta | None) -> str:
    return "" if length is None else wording.duration(length)


@register.filter
def ago(moment: datetime) -> str:
    length = timezone.now() - moment
    return f"{wording.duration(abs(length))} {'ago' if length >= timedelta(0) else 'from now'}"


@register.filter
def age(moment: datetime) -> str:
    return wording.duration(timezone.now() - moment)


@register.filter
def beside(moment: datetime, other: datetime) -> str:
    return f"{wording.duration(abs(moment - other))} {'before' if moment < other else 'after'}"


@register.filter
def words(code: str) -> str:
    return code.replace("_", " ")


@register.filter
def with_code(text: str) -> str:
    """What stands between backticks is code."""
    parts = enumerate(text.split("`"))
    each = ((format_html("<code>{}</code>", part) if at % 2 else part,) for at, part in parts)
    return format_html_join("", "{}", each)


@register.filter
def brief(name: str) -> str:
    """The start of a UUID is often a clock, so its end tells one from another."""
    return f"…{name[-8:]}" if re.fullmatch(r"[0-9a-f-]{36}", name) else Truncator(name).chars(40)


@register.simple_tag(takes_context=True)
def turn_to(context: template.RequestContext, parameter: str, number: int) -> str:
    """The address of another page of one list, leaving any other lists where they are."""
    query = context.request.GET.copy()
    query[parameter or "page"] = str(number)
    return f"{context.request.path}?{query.urlencode()}{'#' if parameter else ''}{parameter}"


@register.filter
def as_json(value: object) -> str:
    """For a data attribute. The template escapes it like any other text."""
    return json.dumps(value)
