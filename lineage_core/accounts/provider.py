"""OpenID Connect's code flow, with state and PKCE, as django-allauth speaks it.

Its accounts, pages and tables go unused, so nothing that the provider issues is stored. This module
can only be imported where sign-on is set up, since allauth's apps are installed only there.
"""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from threading import BoundedSemaphore
from typing import Any

from allauth.socialaccount.models import SocialApp
from allauth.socialaccount.providers.oauth2.client import OAuth2Error
from allauth.socialaccount.providers.openid_connect.provider import OpenIDConnectProvider
from allauth.socialaccount.providers.openid_connect.views import OpenIDConnectOAuth2Adapter
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from requests import ConnectionError, HTTPError, Timeout  # noqa: A004

from lineage_core.accounts.sign_on import Identity, configured
from lineage_core.errors import BacktrailError, Forbidden
from lineage_core.pages import absolute_url

logger = logging.getLogger(__name__)

_ID = "oidc"
_turns = BoundedSemaphore(4)  # A provider that hangs must not take all of the server's threads.


class ProviderFailed(BacktrailError):
    code = "provider_failed"
    status = 502

    def __init__(self, how: str) -> None:
        super().__init__(f"{configured().host} {how}. Passwords and sign-in links still work.")


class _Provider(OpenIDConnectProvider):  # type: ignore[misc]
    """Of one request, so that it asks for the provider's description once."""

    def __init__(self, request: HttpRequest) -> None:
        given = configured()
        options = {"server_url": given.issuer, "oauth_pkce_enabled": True}
        app = SocialApp(
            provider_id=_ID, client_id=given.client_id, secret=given.secret, settings=options
        )
        super().__init__(request, app)
        self.adapter = _Adapter(self)

    def get_oauth2_adapter(self, request: HttpRequest) -> "_Adapter":
        return self.adapter

    def get_default_scope(self) -> list[str]:
        """Some providers tell of groups only if asked, and others refuse to be asked."""
        offered = self.adapter.openid_config.get("scopes_supported") or ()
        groups = ["groups"] if configured().roles and "groups" in offered else []
        return [*super().get_default_scope(), *groups]


class _Adapter(OpenIDConnectOAuth2Adapter):  # type: ignore[misc]
    def __init__(self, provider: _Provider) -> None:
        super().__init__(provider.request, _ID)
        self._provider = provider

    def get_provider(self) -> _Provider:
        return self._provider

    @property
    def basic_auth(self) -> bool:
        """Basic is the standard's default, where a provider names no method."""
        named = self.openid_config.get("token_endpoint_auth_methods_supported")
        return not named or super().basic_auth

    def get_callback_url(self, request: HttpRequest, app: SocialApp) -> str:
        return absolute_url(reverse("sign-on-callback"), request)


def begin(request: HttpRequest, destination: str) -> HttpResponse:
    with _asking():
        away: HttpResponse = _Provider(request).redirect(request, "login", destination)
    return away


def finish(request: HttpRequest) -> tuple[Identity, str]:
    """Who has come back from the provider, and where they were going."""
    if "code" not in request.GET:  # Some providers leave the state out of a refusal.
        why = request.GET.get("error", "")
        why = why if re.fullmatch("[a-z_]{1,40}", why) else "no reason"
        raise Forbidden(f"{configured().host} did not sign you in ({why}).")
    provider = _Provider(request)
    try:
        state = provider.unstash_redirect_state(request, request.GET.get("state", ""))
    except PermissionDenied:
        raise BacktrailError("That sign-on took too long, or began in another browser.") from None
    adapter, app = provider.adapter, provider.app
    with _asking():
        client = adapter.get_client(request, app)
        issued = adapter.get_access_token_data(request, app, client, state["pkce_code_verifier"])
        login = adapter.complete_login(request, app, adapter.parse_token(issued), response=issued)
        return _identity(**login.account.extra_data), state["next"]


def _identity(id_token: dict[str, Any], userinfo: dict[str, Any]) -> Identity:
    if userinfo["sub"] != id_token["sub"]:
        raise ValueError("The two answers speak of different people.")
    claims = id_token | userinfo
    mail = userinfo if "email" in userinfo else id_token  # Each vouches only for its own address.
    if "email_verified" not in mail and mail.get("email") == id_token.get("email"):
        mail = id_token
    groups = claims.get("groups") or []
    return Identity(
        issuer=id_token["iss"],
        subject=str(id_token["sub"]),
        name=str(claims.get("preferred_username") or ""),
        email=str(mail.get("email") or ""),
        email_verified=mail.get("email_verified") in (True, "true"),
        groups=frozenset([groups] if isinstance(groups, str) else map(str, groups)),
    )


@contextmanager
def _asking() -> Iterator[None]:
    if not _turns.acquire(timeout=0.5):
        raise ProviderFailed("is answering too slowly")
    try:
        yield
    except (OSError, OAuth2Error, ValueError, LookupError, TypeError, AttributeError) as error:
        # Never the error's own text, which may quote the answer, and the answer the secret.
        failure = ProviderFailed(_how(error))
        logger.warning("Sign-on failed (%s): %s", type(error).__name__, failure.message)
        raise failure from None
    finally:
        _turns.release()


def _how(error: Exception) -> str:
    match error:
        case Timeout():
            return "is answering too slowly"
        case ConnectionError():
            return "cannot be reached, or its certificate is not trusted"
        case HTTPError() if error.response is not None:
            return f"answered with status {error.response.status_code}"
        case OAuth2Error() if error.__cause__:
            return f"gave an ID token that is not valid ({type(error.__cause__).__name__})"
        case OAuth2Error():
            return "would not confirm the sign-on. If that lasts, check the client's id and secret"
    return "gave an answer that is not OpenID Connect"
