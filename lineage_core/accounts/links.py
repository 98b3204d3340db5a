"""Links that sign in. A person has at most one, and only its digest is stored."""

import secrets
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone

from lineage_core.accounts.credentials import digest
from lineage_core.audit import audit
from lineage_core.errors import Conflict
from lineage_core.models import User

_LINK_LIFETIME = timedelta(hours=24)
NO_LINK = {"link_digest": "", "link_expires_at": None}


def sign_in_path(user: User, *, direct: bool = True) -> str:
    """Replace the person's link.

    A direct one signs in whoever opens it, which suits a terminal. One that is to be sent waits
    for a button, since mail scanners and chat previews open it first, and then works once.
    """
    secret = secrets.token_urlsafe(32)
    if not User.objects.filter(pk=user.pk, is_active=True).update(
        link_digest=digest(secret),
        link_expires_at=timezone.now() + _LINK_LIFETIME,
        link_direct=direct,
    ):
        raise Conflict(f"{user} is deactivated. Reactivate them first.")
    return reverse("sign-in-link", args=[secret])


@transaction.atomic
def link_create(*, user: User, actor: str, direct: bool = False) -> str:
    path = sign_in_path(user, direct=direct)
    audit(actor=actor, action="user.link", subject=user)
    return path


def link_spend(*, secret: str) -> bool:
    """True for one caller alone."""
    return bool(_holders(secret).update(**NO_LINK))


def user_for_link(secret: str) -> User | None:
    return _holders(secret).first()


def _holders(secret: str) -> QuerySet[User]:
    return User.objects.filter(link_digest=digest(secret), link_expires_at__gt=timezone.now())
