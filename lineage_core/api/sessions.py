from drf_spectacular.authentication import SessionScheme
from rest_framework.authentication import SessionAuthentication
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request

from lineage_core.protection import Forged


class BrowserAuthentication(SessionAuthentication):
    """Words a missing CSRF token as the pages do."""

    def enforce_csrf(self, request: Request) -> None:
        try:
            super().enforce_csrf(request)
        except PermissionDenied:
            raise PermissionDenied(Forged().message, Forged.code) from None


class BrowserScheme(SessionScheme):  # type: ignore[no-untyped-call]
    target_class = "lineage_core.api.sessions.BrowserAuthentication"
