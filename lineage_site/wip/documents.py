from django.urls import URLPattern, path

from graphs.api import documents as api
from graphs.views import documents as views

urlpatterns: list[URLPattern] = [
    path("api/v1/derivations", api.DocumentImport.as_view(), name="api-derivations"),
    path("api/v1/derivations/check", api.DocumentCheck.as_view(), name="api-check"),
    path("api/v1/versions/<uuid:uid>/document", api.DocumentExport.as_view(), name="api-document"),
    path("api/v1/versions/<uuid:uid>/events", api.EventExport.as_view(), name="api-version-events"),
    path("documents", views.documents, name="documents"),
    path("fragments/derived", views.derived_list, name="derived-list"),
]

# POST api/v1/derivations: RECORDERS (pipeline, responder, admin)
# POST api/v1/derivations/check: EVERYONE
# GET api/v1/versions/<uuid:uid>/document: READERS
# GET api/v1/versions/<uuid:uid>/events: READERS
# GET documents: EVERYONE
# GET fragments/derived: EVERYONE
