"""Reads the BACKTRAIL_OIDC_* variables. docs/operations/access.md describes them."""

import os
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured

from lineage_site import environment
from lineage_site.protection import is_loopback

_ISSUER, _CLIENT_ID = "BACKTRAIL_OIDC_ISSUER", "BACKTRAIL_OIDC_CLIENT_ID"
_SECRET, _ROLES = "BACKTRAIL_OIDC_CLIENT_SECRET", "BACKTRAIL_OIDC_ROLES"
VARIABLES = (_ISSUER, _CLIENT_ID, _SECRET, _ROLES)
_PEOPLES_ROLES = ("viewer", "responder", "admin")


@dataclass(frozen=True)
class SignOn:
    issuer: str
    client_id: str
    secret: str = field(repr=False)
    roles: dict[str, str]
    """By group."""

    @property
    def host(self) -> str:
        return urlsplit(self.issuer).hostname or ""


def from_environment() -> SignOn | None:
    given = {name: os.environ.get(name, "").strip() for name in (_ISSUER, _CLIENT_ID, _SECRET)}
    roles = _roles(os.environ.get(_ROLES, ""))
    if not roles and not any(given.values()):
        return None
    if missing := [name for name, value in given.items() if not value]:
        raise ImproperlyConfigured(f"Sign-on also needs {' and '.join(missing)}.")
    issuer = environment.url(_ISSUER, "https", "http").rstrip("/")
    found = SignOn(issuer, given[_CLIENT_ID], given[_SECRET], roles)
    # TLS is what vouches for the ID token, which comes straight from the provider.
    if not found.host or (urlsplit(issuer).scheme == "http" and not is_loopback(found.host)):
        raise ImproperlyConfigured(f"{_ISSUER} must be an https:// address.")
    return found


def _roles(text: str) -> dict[str, str]:
    roles = {}
    for pair in filter(str.strip, text.split(",")):
        group, _, role = (part.strip() for part in pair.rpartition("="))
        if not group or role not in _PEOPLES_ROLES:
            raise ImproperlyConfigured(
                f"{_ROLES}: {pair.strip()!r} is not GROUP=viewer, GROUP=responder or GROUP=admin."
            )
        roles[group] = role
    return roles
