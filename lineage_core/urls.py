from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path

from lineage_core import views
from lineage_core.api.views import Status

urlpatterns = [
    path("healthz", views.healthz),
    path("sign-in", LoginView.as_view(template_name="accounts/sign_in.html"), name="sign-in"),
    path("sign-in/<signed>", views.sign_in_link, name="sign-in-link"),
    path("sign-out", LogoutView.as_view(), name="sign-out"),
    path("account", views.account, name="account"),
    path("tokens", views.tokens, name="tokens"),
    path("tokens/<int:pk>/revoke", views.token_revoke, name="token-revoke"),
    path("api/v1/status", Status.as_view()),
]
