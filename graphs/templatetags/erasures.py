from django import template

from graphs.selectors.erasures import erased_at

register = template.Library()
register.simple_tag(erased_at)
