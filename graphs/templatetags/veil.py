from django import template

from graphs.selectors.veil import Veil

register = template.Library()


@register.simple_tag(takes_context=True)
def unquoted(context: template.Context, message: str) -> str:
    return Veil.of(context.get("request")).unquoted(message)
