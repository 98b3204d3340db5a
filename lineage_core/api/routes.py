"""What the OpenAPI description says of each route beyond the usual."""

from typing import Any

from drf_spectacular.openapi import AutoSchema

from lineage_core.roles import Role

ROLES = "x-roles"


class WithRoles(AutoSchema):
    def get_extensions(self) -> dict[str, Any]:
        needed = getattr(self.view, "roles", {}).get(self.method, ())
        return super().get_extensions() | {ROLES: [role.value for role in Role if role in needed]}
