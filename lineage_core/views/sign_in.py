"""The three ways in: a password, a link and sign-on."""

from datetime import timedelta

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import authenticate, login
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_GET, require_http_methods

from lineage_core.accounts import links
from lineage_core.accounts.attempts import password_attempt
from lineage_core.accounts.credentials import digest
from lineage_core.accounts.sign_on import configured, user_admit
from lineage_core.errors import BacktrailError
from lineage_core.models import User

CAME_BY_LINK = "came_by_link"
SIGN_ON_LASTS = timedelta(hours=12)
_BROWSER = "backtrail_browser"
_BROWSER_KNOWN_FOR = timedelta(days=365)


@never_cache
@sensitive_post_parameters()
@require_http_methods(["GET", "HEAD", "POST"])
def sign_in(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        return _form(request)
    name = User.normalize_username(request.POST.get("username", "").strip())
    password = request.POST.get("password", "")
    known = request.get_signed_cookie(_BROWSER, None, max_age=_BROWSER_KNOWN_FOR) == digest(name)
    address = request.META.get("REMOTE_ADDR", "")
    try:
        with password_attempt(username=name, address=address, known_browser=known):
            user = name.isprintable() and authenticate(request, username=name, password=password)
            if not user:
                raise BacktrailError("That name and password do not match an active account.")
    except BacktrailError as error:
        return _form(request, error)
    return _enter(request, user, _destination(request))


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def sign_in_link(request: HttpRequest, signed: str) -> HttpResponse:
    user = links.user_for_link(signed)
    if user and user.link_direct and request.method == "GET":
        response = _enter(request, user, reverse("home"))
    elif user and request.method != "POST":
        return render(request, "accounts/link.html", {"person": user})
    elif user and links.link_spend(secret=signed):
        response = _enter(request, user, reverse("account"))
    else:
        messages.error(request, "That link is no longer valid. Ask an admin for a new one.")
        return redirect("sign-in")
    request.session[CAME_BY_LINK] = True
    return response


@never_cache
@require_GET
def sign_on(request: HttpRequest) -> HttpResponse:
    """A link leads here, and no form: browsers hold a form's redirects to `form-action 'self'`."""
    configured()
    from lineage_core.accounts import provider  # noqa: PLC0415

    if not request.user.is_authenticated:  # A stranger's session holds only the state.
        request.session.clear_expired()
        request.session.set_expiry(15 * 60)
    try:
        return provider.begin(request, _destination(request))
    except BacktrailError as error:
        return _form(request, error)


@never_cache
@require_GET
def sign_on_callback(request: HttpRequest) -> HttpResponse:
    roles = configured().roles
    from lineage_core.accounts import provider  # noqa: PLC0415

    try:
        identity, destination = provider.finish(request)
        user = user_admit(identity=identity, roles=roles)
    except BacktrailError as error:
        return _form(request, error)
    response = _enter(request, user, destination)
    # The provider does not say when it drops someone, so they have to pass it again.
    request.session.set_expiry(timezone.now() + SIGN_ON_LASTS)
    return response


def _form(request: HttpRequest, error: BacktrailError | None = None) -> HttpResponse:
    host = settings.SIGN_ON and settings.SIGN_ON.host
    context = {"error": error, "next": _destination(request), "provider": host}
    page = render_to_string("accounts/sign_in.html", context, request)
    if error is None:
        return HttpResponse(page)
    return HttpResponse(page, status=error.status, headers=error.headers)


def _destination(request: HttpRequest) -> str:
    asked = request.POST.get("next") or request.GET.get("next", "")
    here = asked.startswith("/") and url_has_allowed_host_and_scheme(asked, allowed_hosts=None)
    return asked if here and asked.isprintable() and len(asked) < 2_000 else reverse("home")


def _enter(request: HttpRequest, user: User, destination: str) -> HttpResponse:
    request.session.clear_expired()
    request.session.flush()  # Django would keep what an earlier way in had put there.
    login(request, user)
    response = HttpResponseRedirect(destination)
    response.set_signed_cookie(
        _BROWSER,
        digest(user.username),
        max_age=_BROWSER_KNOWN_FOR,
        path=reverse("sign-in"),
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )
    return response
