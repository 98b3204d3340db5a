"""Making and checking credentials."""

import hashlib
import secrets
from datetime import timedelta

from django.core import signing
from django.core.exceptions import ValidationError
from django.db import transaction
from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import constant_time_compare

from lineage_core import limits
from lineage_core.audit import audit
from lineage_core.errors import BacktrailError
from lineage_core.models import Token, User

LINK_LIFETIME = timedelta(hours=24)
_LINK_SALT = "backtrail.sign-in"


@transaction.atomic
def token_create(*, name: str, role: str, actor: str) -> str:
    """Return the secret, which is not stored and cannot be shown again."""
    name = name.strip()
    if not 0 < len(name) <= limits.NAME_LENGTH:
        raise BacktrailError(f"A token needs a name of 1 to {limits.NAME_LENGTH} characters.")
    secret = f"bt_{secrets.token_urlsafe(32)}"
    token = Token.objects.create(name=name, role=role, digest=_digest(secret))
    audit(actor=actor, action="token.create", subject=token, role=role)
    return secret


@transaction.atomic
def token_revoke(*, token: Token, actor: str) -> None:
    if Token.objects.filter(pk=token.pk, revoked_at=None).update(revoked_at=timezone.now()):
        audit(actor=actor, action="token.revoke", subject=token)


def token_for_secret(secret: str) -> Token | None:
    return Token.objects.filter(digest=_digest(secret), revoked_at=None).first()


@transaction.atomic
def user_grant(*, username: str, role: str, actor: str) -> User:
    """Give someone a role. A new account has no password until its owner sets one."""
    user = User.objects.filter(username=username).first()
    if user is None:
        user = User(username=username)
        user.set_unusable_password()
    user.role = role
    try:
        user.full_clean()
    except ValidationError as error:
        raise BacktrailError(f"Cannot use the name {username!r}. {error.messages[0]}") from None
    user.save()
    audit(actor=actor, action="user.grant", subject=user, role=role)
    return user


def sign_in_path(user: User) -> str:
    """A link that signs in, until it expires or the user's password changes."""
    signed = signing.dumps([user.pk, user.get_session_auth_hash()], salt=_LINK_SALT)
    return reverse("sign-in-link", args=[signed])


def user_for_link(signed: str) -> User | None:
    try:
        pk, password_hash = signing.loads(signed, salt=_LINK_SALT, max_age=LINK_LIFETIME)
    except signing.BadSignature:
        return None
    user = User.objects.filter(pk=pk, is_active=True).first()
    if user and constant_time_compare(password_hash, user.get_session_auth_hash()):
        return user
    return None


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
