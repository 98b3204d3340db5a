from django.contrib.auth.models import AbstractUser
from django.db import models

from lineage_core import limits, roles
from lineage_core.roles import Role


class User(AbstractUser):
    """A person, who signs in."""

    role = models.CharField(max_length=16, choices=Role, default=Role.VIEWER)
    namespaces = models.JSONField(
        default=list, blank=True, help_text="Whose rows they may read. Empty: those of all."
    )

    class Meta:
        constraints = [
            models.CheckConstraint(condition=models.Q(role__in=Role.values), name="user_role_known")
        ]

    @property
    def can_send(self) -> bool:
        return self.role in roles.SENDERS

    @property
    def can_respond(self) -> bool:
        return self.role in roles.RESPONDERS

    @property
    def can_record(self) -> bool:
        return self.role in roles.RECORDERS

    @property
    def can_administer(self) -> bool:
        return self.role in roles.ADMINS


class Token(models.Model):
    """A program's credential. It stands in for the user of a request, with a role of its own."""

    name = models.CharField(max_length=limits.NAME_LENGTH)
    role = models.CharField(max_length=16, choices=Role)
    digest = models.CharField(max_length=64, unique=True, help_text="SHA-256 of the secret.")
    namespaces = models.JSONField(default=list, help_text="Where it is valid. Empty: everywhere.")
    created_at = models.DateTimeField(auto_now_add=True)
    expires_at = models.DateTimeField(null=True)
    revoked_at = models.DateTimeField(null=True)

    is_authenticated = True

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=models.Q(role__in=Role.values), name="token_role_known"
            )
        ]

    def __str__(self) -> str:
        return f"token {self.name}"
