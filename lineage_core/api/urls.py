from django.urls import path

from lineage_core.api import accounts, schema, work

urlpatterns = [
    path("schema", schema.Description.as_view(), name="api-schema"),
    path("status", work.Status.as_view()),
    path("work", work.WorkList.as_view()),
    path("work/<int:pk>", work.WorkDiscard.as_view(), name="api-work"),
    path("work/<int:pk>/retry", work.WorkRetry.as_view(), name="api-work-retry"),
    path("people", accounts.PersonList.as_view(), name="api-people"),
    path("people/<int:pk>", accounts.PersonDetail.as_view(), name="api-person"),
    path("people/<int:pk>/link", accounts.PersonLink.as_view(), name="api-person-link"),
    path("people/<int:pk>/sign-on", accounts.PersonSignOn.as_view(), name="api-person-sign-on"),
    path("tokens", accounts.TokenList.as_view(), name="api-tokens"),
    path("tokens/<int:pk>", accounts.TokenRevocation.as_view(), name="api-token"),
]
