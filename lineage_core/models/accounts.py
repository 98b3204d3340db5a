from datetime import timedelta

from django.contrib.auth.models import AbstractUser
from django.db import models
from django.db.models.functions import Lower
from django.urls import reverse
from django.utils import timezone

from lineage_core import limits, roles
from lineage_core.roles import Role

EXPIRES_SOON = timedelta(days=14)
_KNOWN_ROLE = models.Q(role__in=Role.values)
_NO_LIMITED_ADMIN = ~models.Q(role=Role.ADMIN) | models.Q(namespaces=[])


class User(AbstractUser):
    """A person, who signs in. One who leaves is deactivated, and keeps their name."""

    role = models.CharField(max_length=16, choices=Role, default=Role.VIEWER)
    role_from_groups = models.BooleanField(default=False, help_text="Set anew at each sign-on.")
    namespaces = models.JSONField(
        default=list, blank=True, help_text="Whose rows they may read. Empty: those of all."
    )
    session_epoch = models.PositiveIntegerField(default=0, help_text="Counted up to end them all.")
    link_digest = models.CharField(max_length=64, default="", db_index=True)
    link_expires_at = models.DateTimeField(null=True)
    link_direct = models.BooleanField(default=False, help_text="Opening it is enough to sign in.")
    issuer = models.TextField(default="", help_text="Of their account at a sign-on provider.")
    subject = models.TextField(default="", help_text="The provider's lasting id for them.")

    class Meta:
        constraints = [
            models.CheckConstraint(condition=_KNOWN_ROLE, name="user_role_known"),
            models.CheckConstraint(condition=_NO_LIMITED_ADMIN, name="user_admin_unlimited"),
            models.CheckConstraint(
                condition=models.Q(username=Lower("username")), name="user_name_lower_case"
            ),
            models.UniqueConstraint(
                fields=["issuer", "subject"], condition=~models.Q(subject=""), name="user_signs_on"
            ),
        ]

    def get_absolute_url(self) -> str:
        return reverse("person", args=[self.pk])

    def get_session_auth_hash(self) -> str:
        return f"{super().get_session_auth_hash()}.{self.session_epoch}"

    @classmethod
    def normalize_username(cls, username: str) -> str:
        return super().normalize_username(username).lower()

    @property
    def has_link(self) -> bool:
        return self.link_expires_at is not None and self.link_expires_at > timezone.now()

    @property
    def signs_in_by(self) -> list[str]:
        ways = {
            "sign-on": bool(self.subject),
            "password": self.has_usable_password(),
            "link": self.has_link,
        }
        return [way for way, works in ways.items() if works]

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
    created_by = models.TextField()
    created_at = models.DateTimeField(auto_now_add=True)
    last_used_at = models.DateTimeField(null=True)
    expires_at = models.DateTimeField(null=True)
    revoked_at = models.DateTimeField(null=True)

    is_authenticated = True

    class Meta:
        constraints = [
            models.CheckConstraint(condition=_KNOWN_ROLE, name="token_role_known"),
            models.CheckConstraint(condition=_NO_LIMITED_ADMIN, name="token_admin_unlimited"),
        ]

    def __str__(self) -> str:
        return f"token {self.name}"

    @property
    def state(self) -> str:
        if self.revoked_at:
            return "revoked"
        if self.expires_at is None or self.expires_at > timezone.now() + EXPIRES_SOON:
            return "active"
        return "expiring" if self.expires_at > timezone.now() else "expired"


class SignInAttempt(models.Model):
    """A password that was wrong, or is being checked."""

    counter = models.CharField(max_length=64, db_index=True, help_text="A keyed hash.")
    at = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return f"attempt at {self.at}"
