from django.urls import path

from graphs import views
from graphs.api import imports, runs

urlpatterns = [
    path("", views.pipelines, name="pipelines"),
    path("pipelines/<int:pk>", views.pipeline, name="pipeline"),
    path("runs/<str:uid>/healthy", views.run_healthy, name="run-healthy"),
    path("imports", views.imports, name="imports"),
    path("fragments/imports", views.import_list, name="import-list"),
    path("api/v1/imports", imports.ImportCreate.as_view(), name="api-imports"),
    path("api/v1/imports/<uuid:pk>", imports.ImportDetail.as_view()),
    path("api/v1/pipelines", runs.PipelineList.as_view()),
    path("api/v1/pipelines/<int:pk>/runs", runs.RunList.as_view()),
    path("api/v1/runs/<str:uid>", runs.RunDetail.as_view(), name="api-run"),
]
