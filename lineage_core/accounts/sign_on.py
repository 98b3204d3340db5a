"""Whom a sign-on provider lets in, and as what. `provider` has the protocol."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django.conf import settings

from lineage_core.accounts import people
from lineage_core.accounts.credentials import digest
from lineage_core.audit import audit
from lineage_core.errors import BacktrailError, Forbidden, NotFound
from lineage_core.locks import exclusively
from lineage_core.models import User
from lineage_core.roles import Role

ACTOR = "sign-on"
# In ASCII alone: a letter of another script can fold into the name of somebody else.
_EMAIL = re.compile(r"[\w.+-]{1,64}@[\w.-]{1,85}", re.ASCII)


@dataclass(frozen=True)
class Identity:
    """What the provider says of someone."""

    issuer: str
    subject: str
    name: str
    email: str
    email_verified: bool
    groups: frozenset[str]

    @property
    def username(self) -> str:
        """Anyone may choose any name at a provider, so only a verified e-mail stands as it is."""
        if self.email_verified and _EMAIL.fullmatch(self.email):
            return self.email.lower()
        chosen = re.sub(r"[^a-z0-9._-]", "", (self.name or self.email).lower().partition("@")[0])
        return f"{chosen[:40] or 'user'}+{digest(f'{self.issuer} {self.subject}')[:12]}"


def configured() -> Any:
    """The provider, as the settings describe it."""
    if settings.SIGN_ON is None:
        raise NotFound("Sign-on is not set up here.")
    return settings.SIGN_ON


def user_admit(*, identity: Identity, roles: Mapping[str, str]) -> User:
    """`roles` gives the role of each group that is let in unasked."""
    earned = {role for group, role in roles.items() if group in identity.groups}
    role = next((each for each in reversed(Role.values) if each in earned), None)
    user = _user_for(identity, role)
    if user.role_from_groups:
        _follow_groups(user, role)
    return user


@exclusively(people.LOCK)
def _user_for(identity: Identity, role: str | None) -> User:
    account = {"issuer": identity.issuer, "subject": identity.subject}
    user = User.objects.filter(**account).first() or people.user_named(identity.username)
    if user is None:
        if role is None:
            raise Forbidden(_unknown(identity))
        user = people.user_add(username=identity.username, role=role, actor=ACTOR)
        user.role_from_groups = True
    if not user.is_active:
        raise Forbidden(f"{user} is deactivated. An admin can reactivate them.")
    if user.issuer != identity.issuer:
        user.issuer, user.subject = identity.issuer, identity.subject
        user.save(update_fields=[*account, "role_from_groups"])
        audit(actor=ACTOR, action="user.connect", subject=user, account=account)
    elif user.subject != identity.subject:  # An address can pass from one person to another.
        raise Forbidden(
            f"{user} belongs to another account at the provider. An admin can disconnect that one."
        )
    return user


def _follow_groups(user: User, role: str | None) -> None:
    if role == Role.ADMIN and user.namespaces:  # No group lifts a limit that an admin has set.
        role = Role.RESPONDER
    try:
        if role is None:
            raise Forbidden(f"{user} is no longer in a group that may use Backtrail.")
        people.user_change(user=user, role=role, role_from_groups=True, actor=ACTOR)
    except BacktrailError:
        people.sessions_end(user=user)  # They hold a role that the provider has taken away.
        raise


def _unknown(identity: Identity) -> str:
    if "@" in identity.username:
        return f"{identity.username} has no access to Backtrail. Ask an admin to add that name."
    return (
        "You have no access to Backtrail: the provider gave neither a verified e-mail address "
        "nor a group that has a role. Ask an admin for a sign-in link."
    )
