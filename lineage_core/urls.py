from django.contrib.auth.views import LogoutView
from django.urls import path

from lineage_core.views import admin, api_docs, health, own_account, sign_in, work

urlpatterns = [
    path("healthz", health.healthz),
    path("sign-in", sign_in.sign_in, name="sign-in"),
    path("sign-in/<signed>", sign_in.sign_in_link, name="sign-in-link"),
    path("sign-on", sign_in.sign_on, name="sign-on"),
    path("sign-on/callback", sign_in.sign_on_callback, name="sign-on-callback"),
    path("sign-out", LogoutView.as_view(), name="sign-out"),
    path("account", own_account.account, name="account"),
    path("people", admin.people, name="people"),
    path("people/<int:pk>", admin.person, name="person"),
    path("tokens", admin.tokens, name="tokens"),
    path("work", work.work, name="work"),
    path("docs/api", api_docs.api_docs, name="api-docs"),
]
