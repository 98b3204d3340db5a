from django.urls import path

from triage.api import coverage as api
from triage.views import coverage, incidents

urlpatterns = [
    # "GET coverage", "GET fragments/coverage/watch": READ
    path("coverage", coverage.coverage, name="coverage"),
    path("fragments/coverage/watch", coverage.watch, name="coverage-watch"),
    # "GET incidents/<int:pk>/coverage": READ. Add `incidents.coverage` to `tabs` in triage/urls.py.
    path("incidents/<int:pk>/coverage", incidents.coverage, name="incident-coverage"),
    # GET: READ, all three
    path("api/v1/coverage", api.BlindSpotList.as_view()),
    path("api/v1/coverage/download", api.CoverageDownload.as_view(), name="api-coverage-download"),
    path("api/v1/incidents/<int:pk>/coverage", api.IncidentBlindSpots.as_view()),
    # POST: RESPONDERS (202)
    path("api/v1/coverage/refresh", api.CoverageRefresh.as_view(), name="api-coverage-refresh"),
    # POST, DELETE: RESPONDERS (204)
    path("api/v1/coverage/<uuid:pk>/acceptance", api.Acceptance.as_view(), name="api-coverage-acceptance"),
]
