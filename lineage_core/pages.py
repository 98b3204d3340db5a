"""What every page view shares."""

import re
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

from django.conf import settings
from django.contrib.auth.views import redirect_to_login
from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponseBase
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods
from rest_framework.serializers import Serializer

from lineage_core import roles
from lineage_core.errors import BacktrailError, Forbidden, field_errors
from lineage_core.models import User
from lineage_core.rates import count_request

View = Callable[..., HttpResponseBase]
S = TypeVar("S", bound=Serializer[Any])

_COUNTED_AHEAD = 10_000


def page(**methods: roles.Roles) -> Callable[[View], View]:
    """Put a view behind sign-in, naming each method's roles: `@page(GET=READERS)`."""

    def decorate(view: View) -> View:
        @never_cache
        @require_http_methods(list(methods))
        @wraps(view)
        def guarded(request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
            if not isinstance(request.user, User):
                return redirect_to_login(request.get_full_path())
            count_request(request, request.user)
            needed = methods[request.method or ""]
            if request.user.role not in needed:
                raise Forbidden(roles.refusal(request.user.role, needed))
            return view(request, **kwargs)

        vars(guarded)["roles"] = methods
        return guarded

    return decorate


def absolute_url(path: str, request: HttpRequest | None = None) -> str:
    if request is None or settings.PUBLIC_URL:
        return f"{settings.PUBLIC_URL or settings.LOCAL_URL}{path}"
    return request.build_absolute_uri(path)


def validated(serializer: type[S], data: object) -> dict[str, Any]:
    """Check a body or a query string, for a page or for the API."""
    checked = serializer(data=data)
    if not checked.is_valid():
        fields = dict(field_errors(checked.errors))
        message = " ".join(f"{path}: {text}" if path else text for path, text in fields.items())
        raise BacktrailError(message, fields=fields)
    return dict(checked.validated_data)


def paged(request: HttpRequest, items: Any, size: int = 50, name: str = "page") -> Page[Any]:
    return Paginator(items, size).get_page(request.GET.get(name))


def paged_without_end(request: HttpRequest, items: QuerySet[Any], size: int = 50) -> Page[Any]:
    """For a list that grows for ever. Its paginator's `is_cut` says that there are more."""
    asked = request.GET.get("page", "")
    before = (int(asked) - 1) * size if re.fullmatch(r"[1-9][0-9]{0,8}", asked) else 0
    return _Endless(items, size, before + _COUNTED_AHEAD).get_page(asked)


class _Endless(Paginator):  # type: ignore[type-arg]
    def __init__(self, items: QuerySet[Any], size: int, most: int) -> None:
        super().__init__(items, size)
        counted = items.order_by()[: most + 1].count()
        self.count, self.is_cut = min(counted, most), counted > most
