from django.urls import include, path, register_converter

from graphs.converters import AnyText
from lineage_core.views import errors
from lineage_site.metrics import Metrics

register_converter(AnyText, "text")

urlpatterns = [
    path("api/v1/", include("triage.api.urls")),
    path("api/v1/", include("graphs.api.urls")),
    path("api/v1/", include("lineage_core.api.urls")),
    path("", include("triage.urls")),
    path("", include("graphs.urls")),
    path("", include("lineage_core.urls")),
    path("metrics", Metrics.as_view()),
]

handler404 = errors.not_found
handler500 = errors.crashed
