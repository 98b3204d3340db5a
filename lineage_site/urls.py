from django.urls import include, path, register_converter
from drf_spectacular.views import SpectacularJSONAPIView

from graphs.converters import AnyText

register_converter(AnyText, "text")

urlpatterns = [
    path("", include("triage.urls")),
    path("", include("graphs.urls")),
    path("", include("lineage_core.urls")),
    path("api/v1/", include("triage.api.urls")),
    path("api/v1/", include("graphs.api.urls")),
    path("api/v1/schema", SpectacularJSONAPIView.as_view()),
]

handler404 = "lineage_core.views.not_found"
handler500 = "lineage_core.views.crashed"
