from django.urls import path

from triage.api import erasures as api
from triage.views import erasures as views

urlpatterns = [
    # Every method of every route: admins only.
    # GET, all three
    path("erasures", views.erasures, name="erasures"),
    path("erasures/<uuid:pk>", views.erasure, name="erasure"),
    path("fragments/erasures/<uuid:pk>", views.report, name="erasure-report"),
    # GET, POST
    path("api/v1/erasures", api.ErasureList.as_view(), name="api-erasures"),
    # GET, DELETE
    path("api/v1/erasures/<uuid:pk>", api.ErasureDetail.as_view(), name="api-erasure"),
    # POST
    path(
        "api/v1/erasures/<uuid:pk>/confirm",
        api.ErasureConfirmation.as_view(),
        name="api-erasure-confirm",
    ),
    # GET
    path(
        "api/v1/erasures/<uuid:pk>/versions",
        api.ErasureVersions.as_view(),
        name="api-erasure-versions",
    ),
]
