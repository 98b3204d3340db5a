from django import template

from graphs.models import Import
from graphs.selectors.veil import Veil

register = template.Library()


@register.simple_tag(takes_context=True)
def unquoted(context: template.Context, message: str) -> str:
    return Veil.of(context.get("request")).unquoted(message)


@register.simple_tag(takes_context=True)
def refusal(context: template.Context, upload: Import) -> str:
    error = Veil.of(context["request"]).refusal(upload, context["user"])
    return error["message"] if error else ""
