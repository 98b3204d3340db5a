"""The four roles, and which of them may do what."""

from django.db import models


class Role(models.TextChoices):
    VIEWER = "viewer"
    PIPELINE = "pipeline"
    RESPONDER = "responder"
    ADMIN = "admin"


Roles = frozenset[Role]

ADMINS: Roles = frozenset({Role.ADMIN})
SENDERS: Roles = ADMINS | {Role.PIPELINE}
RESPONDERS: Roles = ADMINS | {Role.RESPONDER}
RECORDERS: Roles = SENDERS | RESPONDERS
READERS: Roles = RESPONDERS | {Role.VIEWER}
EVERYONE: Roles = frozenset(Role)


def refusal(role: str, needed: Roles) -> str:
    return f"This needs the role {' or '.join(r for r in Role if r in needed)}; yours is {role}."
