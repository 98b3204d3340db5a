"""The credentials of programs."""

import secrets
from collections.abc import Iterable
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from lineage_core import limits
from lineage_core.accounts.credentials import digest, limit_for
from lineage_core.audit import audit
from lineage_core.errors import BacktrailError
from lineage_core.locks import write_without_waiting
from lineage_core.models import Token

_NOTE_USE_EVERY = timedelta(minutes=10)
_MINUTE = "%Y-%m-%d %H:%M UTC"
_noted: dict[str, datetime] = {}


@transaction.atomic
def token_create(
    *,
    name: str,
    role: str,
    actor: str,
    namespaces: Iterable[str] = (),
    expires_at: datetime | None = None,
) -> str:
    """Return the secret, which is not stored and cannot be shown again."""
    name = name.strip()
    if not 0 < len(name) <= limits.NAME_LENGTH:
        raise BacktrailError(f"A token needs a name of 1 to {limits.NAME_LENGTH} characters.")
    if expires_at and expires_at <= timezone.now():
        raise BacktrailError(f"It would expire at {expires_at:{_MINUTE}}, which has passed.")
    secret = f"bt_{secrets.token_urlsafe(32)}"
    terms = {"role": role, "namespaces": limit_for(role, namespaces), "expires_at": expires_at}
    token = Token.objects.create(name=name, digest=digest(secret), created_by=actor, **terms)
    audit(actor=actor, action="token.create", subject=token, terms=terms)
    return secret


@transaction.atomic
def token_revoke(*, token: Token, actor: str) -> None:
    if Token.objects.filter(pk=token.pk, revoked_at=None).update(revoked_at=timezone.now()):
        audit(actor=actor, action="token.revoke", subject=token)


def unrevoked_tokens() -> QuerySet[Token]:
    """Those that expire first come first."""
    tokens = Token.objects.filter(revoked_at=None)
    return tokens.order_by(F("expires_at").asc(nulls_last=True), "-pk")


def bearer_secret(authorization: str) -> str | None:
    """None if the header is of another scheme."""
    scheme, _, secret = authorization.partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else None


def token_known_by(secret: str) -> Token | None:
    """Valid or not."""
    return Token.objects.filter(digest=digest(secret)).first()


def token_for_secret(secret: str) -> Token | None:
    token = token_known_by(secret)
    if token is None or token.state in ("revoked", "expired"):
        return None
    _note_use(token)
    return token


def token_refusal(secret: str) -> str:
    """Why `token_for_secret` found none."""
    token = token_known_by(secret)
    if token and token.state == "expired":
        return f"This token expired at {token.expires_at:{_MINUTE}}. Ask an admin for a new one."
    return "This token has been revoked." if token else "This token is unknown."


def _note_use(token: Token) -> None:
    now = timezone.now()
    # While a note waits for the database, the requests that follow must not each add another.
    last = _noted.get(token.digest, token.last_used_at)
    if last is None or now - last > _NOTE_USE_EVERY:
        _noted[token.digest] = token.last_used_at = now
        write_without_waiting(lambda: token.save(update_fields=["last_used_at"]))
