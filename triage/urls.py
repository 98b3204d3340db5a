from django.urls import path

from triage import api, views

urlpatterns = [
    path("runs/<str:uid>", views.run, name="run"),
    path("runs/<str:uid>/compare", views.compare, name="compare"),
    path("traces/<uuid:pk>", views.trace, name="trace"),
    path("fragments/runs/<str:uid>", views.stage_panel, name="stage-panel"),
    path("fragments/traces/<uuid:pk>", views.trace_panel, name="trace-panel"),
    path("fragments/groups/<uuid:pk>", views.group_table, name="group-table"),
    path("fragments/comparisons/<uuid:pk>", views.comparison_table, name="comparison-table"),
    path("api/v1/runs/<str:uid>/rows", api.StageRows.as_view(), name="api-stage-rows"),
    path("api/v1/traces", api.TraceCreate.as_view(), name="api-traces"),
    path("api/v1/traces/<uuid:pk>", api.TraceDetail.as_view(), name="api-trace"),
    path("api/v1/comparisons", api.ComparisonCreate.as_view()),
    path("api/v1/comparisons/<uuid:pk>", api.ComparisonDetail.as_view()),
    path("api/v1/groups/<uuid:pk>/rows", api.GroupRows.as_view(), name="api-group-rows"),
    path("api/v1/groups/<uuid:pk>/rows.csv", api.GroupDownload.as_view(), name="group-download"),
]
