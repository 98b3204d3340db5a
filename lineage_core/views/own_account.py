from typing import cast

from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from lineage_core.accounts.people import password_store
from lineage_core.models import User
from lineage_core.pages import page
from lineage_core.roles import EVERYONE
from lineage_core.views.sign_in import CAME_BY_LINK


@page(GET=EVERYONE, POST=EVERYONE)
def account(request: HttpRequest) -> HttpResponse:
    user = cast(User, request.user)
    # A link is also the way back in for someone who has forgotten their password.
    by_link = request.session.get(CAME_BY_LINK)
    form = (SetPasswordForm if by_link else PasswordChangeForm)(user, request.POST or None)
    if form.is_valid():
        password_store(user=form.save(commit=False))
        update_session_auth_hash(request, user)
        request.session.pop(CAME_BY_LINK, None)
        messages.success(request, "Your password is set.")
        return redirect("account")
    can_set = by_link or user.has_usable_password()
    return render(request, "accounts/account.html", {"form": form if can_set else None})
