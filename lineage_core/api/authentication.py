from typing import TYPE_CHECKING

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed, MethodNotAllowed
from rest_framework.permissions import BasePermission
from rest_framework.request import Request

from lineage_core import roles
from lineage_core.accounts.tokens import bearer_secret, token_for_secret, token_refusal
from lineage_core.api.confinement import is_confined, limit_of
from lineage_core.errors import Forbidden
from lineage_core.models import Token, User
from lineage_core.namespaces import Outside

if TYPE_CHECKING:  # DRF's views import this module, through the settings.
    from rest_framework.views import APIView


class BearerAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[Token, None] | None:
        if (secret := bearer_secret(request.headers.get("Authorization", ""))) is None:
            return None
        token = token_for_secret(secret)
        if token is None:
            raise AuthenticationFailed(token_refusal(secret))
        return token, None

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class BearerScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = BearerAuthentication
    name = "token"

    def get_security_definition(self, auto_schema: object) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class RolePermission(BasePermission):
    """A view names each method's roles in `roles`. A method that it leaves out is closed."""

    def has_permission(self, request: Request, view: "APIView") -> bool:
        if not isinstance(request.user, User | Token):
            return False
        needed = getattr(view, "roles", {}).get(request.method)
        if needed is None:
            raise MethodNotAllowed(request.method or "")
        if request.user.role not in needed:
            raise Forbidden(roles.refusal(request.user.role, needed))
        if (limit := limit_of(request)) and not is_confined(view, request.method or ""):
            raise Outside(
                f"This token is limited to {limit}, and this route needs one that is not."
            )
        return True
