"""The pages of people and tokens. Their forms post to the API."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from lineage_core.accounts.people import everyone
from lineage_core.accounts.tokens import unrevoked_tokens
from lineage_core.models import User
from lineage_core.pages import page, paged
from lineage_core.roles import ADMINS, Role


@page(GET=ADMINS)
def people(request: HttpRequest) -> HttpResponse:
    context = {"page": paged(request, everyone()), "roles": Role, "sign_on": bool(settings.SIGN_ON)}
    return render(request, "accounts/people.html", context)


@page(GET=ADMINS)
def person(request: HttpRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(User, pk=pk)
    made = unrevoked_tokens().filter(created_by=found.username)
    return render(request, "accounts/person.html", {"person": found, "roles": Role, "tokens": made})


@page(GET=ADMINS)
def tokens(request: HttpRequest) -> HttpResponse:
    context = {"page": paged(request, unrevoked_tokens()), "roles": Role}
    return render(request, "accounts/tokens.html", context)
