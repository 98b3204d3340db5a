from typing import cast

from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm
from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_safe

from lineage_core import accounts
from lineage_core.errors import Crashed, NotFound
from lineage_core.forms import TokenForm
from lineage_core.middleware import error_response
from lineage_core.models import Token, User, Work
from lineage_core.pages import page
from lineage_core.roles import ADMINS, EVERYONE

_CAME_BY_LINK = "came_by_link"


@require_safe
def healthz(request: HttpRequest) -> HttpResponse:
    try:
        Work.objects.exists()
    except DatabaseError:
        return JsonResponse({"code": "unready", "message": "The database is down."}, status=503)
    return JsonResponse({"status": "ok"})


@require_safe
def sign_in_link(request: HttpRequest, signed: str) -> HttpResponse:
    user = accounts.user_for_link(signed)
    if user is None:
        messages.error(request, "That link is no longer valid. Ask an admin for a new one.")
        return redirect("sign-in")
    login(request, user)
    request.session[_CAME_BY_LINK] = True
    return redirect("home")


@page(GET=EVERYONE, POST=EVERYONE)
def account(request: HttpRequest) -> HttpResponse:
    user = cast(User, request.user)
    # A link is also the way back in for someone who has forgotten their password.
    form_class = SetPasswordForm if request.session.get(_CAME_BY_LINK) else PasswordChangeForm
    form = form_class(user, request.POST or None)
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        request.session.pop(_CAME_BY_LINK, None)
        messages.success(request, "Your password is set.")
        return redirect("account")
    return render(request, "accounts/account.html", {"form": form})


@page(GET=ADMINS, POST=ADMINS)
def tokens(request: HttpRequest) -> HttpResponse:
    form, secret = TokenForm(request.POST or None), None
    if form.is_valid():
        secret = accounts.token_create(**form.cleaned_data, actor=str(request.user))
        form = TokenForm()
    active = Token.objects.filter(revoked_at=None).order_by("-created_at")
    context = {"form": form, "secret": secret, "tokens": active}
    return render(request, "accounts/tokens.html", context)


@page(POST=ADMINS)
def token_revoke(request: HttpRequest, pk: int) -> HttpResponse:
    token = get_object_or_404(Token, pk=pk)
    accounts.token_revoke(token=token, actor=str(request.user))
    messages.success(request, f"Revoked {token}.")
    return redirect("tokens")


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return error_response(request, NotFound("There is nothing at this address."))


def crashed(request: HttpRequest) -> HttpResponse:
    return error_response(request, Crashed())
