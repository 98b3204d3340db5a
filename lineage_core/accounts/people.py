"""Changes to people. They take turns, so that two at once cannot leave no admin."""

from collections.abc import Iterable
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import F, QuerySet

from lineage_core.accounts.credentials import limit_for
from lineage_core.accounts.links import NO_LINK
from lineage_core.audit import audit
from lineage_core.errors import BacktrailError, Conflict
from lineage_core.locks import exclusively
from lineage_core.models import User
from lineage_core.roles import Role

LOCK = "people"


def everyone() -> QuerySet[User]:
    return User.objects.order_by("-is_active", "username")


def user_named(username: str) -> User | None:
    return User.objects.filter(username=User.normalize_username(username)).first()


@exclusively(LOCK)
def user_add(*, username: str, role: str, actor: str, namespaces: Iterable[str] = ()) -> User:
    """A new account has no password until its owner sets one."""
    user = User(username=User.normalize_username(username), role=role)
    try:
        User._meta.get_field("username").clean(user.username, user)
    except ValidationError as error:
        raise BacktrailError(f"Cannot use the name {username!r}. {error.messages[0]}") from None
    if user_named(username):
        raise Conflict(f"There is already a person named {user}.")
    user.namespaces = limit_for(role, namespaces)
    user.set_unusable_password()
    user.save()
    terms = {"role": role, "namespaces": user.namespaces}
    audit(actor=actor, action="user.add", subject=user, terms=terms)
    return user


@exclusively(LOCK)
def user_change(
    *,
    user: User,
    actor: str,
    role: str | None = None,
    namespaces: Iterable[str] | None = None,
    role_from_groups: bool = False,
) -> User:
    """What is left out stays. A role that an admin changes no longer follows the groups."""
    user.refresh_from_db()
    role = role or user.role
    limit = limit_for(role, user.namespaces if namespaces is None else namespaces)
    if (role, limit) == (user.role, user.namespaces):
        return user
    if role != user.role:
        _refuse_if_last_admin(user)
        _update(user, role_from_groups=role_from_groups)
    terms = {"role": role, "namespaces": limit}
    _update(user, **terms)
    audit(actor=actor, action="user.change", subject=user, terms=terms)
    return user


@exclusively(LOCK)
def user_grant(
    *, username: str, role: str, actor: str, namespaces: Iterable[str] | None = None
) -> User:
    """Add someone, or change them."""
    user = user_named(username)
    if user is None:
        return user_add(username=username, role=role, namespaces=namespaces or (), actor=actor)
    if not user.is_active:
        raise Conflict(f"{user} is deactivated. An admin can reactivate them under People.")
    return user_change(user=user, role=role, namespaces=namespaces, actor=actor)


@exclusively(LOCK)
def user_set_active(*, user: User, active: bool, actor: str) -> None:
    user.refresh_from_db()
    if user.is_active == active:
        return
    if not active:
        _refuse_if_last_admin(user)
        sessions_end(user=user)
    _update(user, is_active=active, **NO_LINK)
    audit(actor=actor, action="user.reactivate" if active else "user.deactivate", subject=user)


@exclusively(LOCK)
def user_disconnect(*, user: User, actor: str) -> None:
    """Forget their account at the provider, so that another can take its place."""
    user.refresh_from_db()
    if user.subject:
        sessions_end(user=user)
        _update(user, issuer="", subject="")
        audit(actor=actor, action="user.disconnect", subject=user)


@exclusively(LOCK)
def password_store(*, user: User) -> None:
    """Store the one that a form has just set. Their link and their other sessions end."""
    User.objects.filter(pk=user.pk).update(password=user.password, **NO_LINK)
    audit(actor=str(user), action="user.password", subject=user)


def sessions_end(*, user: User) -> None:
    _update(user, session_epoch=F("session_epoch") + 1)


def _refuse_if_last_admin(user: User) -> None:
    admins = User.objects.filter(role=Role.ADMIN, is_active=True)
    if list(admins[:2]) == [user]:
        raise Conflict(f"{user} is the last active admin. Make someone else an admin first.")


def _update(user: User, **fields: Any) -> None:
    """Links and sign-ins write to the row without the lock, so `save` could undo them."""
    User.objects.filter(pk=user.pk).update(**fields)
    user.refresh_from_db()
