"""What people and tokens share."""

import hashlib
from collections.abc import Iterable

from lineage_core.errors import BacktrailError
from lineage_core.namespaces import cleaned
from lineage_core.roles import Role
from lineage_core.wording import some


def digest(secret: str) -> str:
    """These secrets are random, and too long to guess, so a slow hash would add nothing."""
    return hashlib.sha256(secret.encode()).hexdigest()


def limit_for(role: str, namespaces: Iterable[str]) -> list[str]:
    limit = cleaned(namespaces)
    if limit and role == Role.ADMIN:
        raise BacktrailError(
            f"An admin cannot be limited to {some(limit)}, since they could lift the limit. "
            "Choose another role, or remove the namespaces."
        )
    return limit
