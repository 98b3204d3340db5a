from django.urls import include, path

from triage.views import (
    admin,
    change_plans,
    coverage,
    erasures,
    home,
    incidents,
    inquiries,
    journeys,
    opening,
    radius,
    runs,
    search,
)

tabs = [
    path(tab.__name__, tab, name=f"incident-{tab.__name__}")
    for tab in (
        incidents.served,
        incidents.pauses,
        incidents.owners,
        incidents.replay,
        incidents.changes,
        incidents.coverage,
        incidents.activity,
        incidents.close,
    )
]

urlpatterns = [
    path("", home.home, name="home"),
    path("search", search.search, name="search"),
    path("runs/<str:uid>", inquiries.run, name="run"),
    path("runs/<str:uid>/compare", inquiries.compare, name="compare"),
    path("runs/<str:uid>/journeys", journeys.journeys, name="journeys"),
    path("traces/<uuid:pk>", inquiries.trace, name="trace"),
    path("comparisons/<int:pk>/<int:other>", runs.against, name="run-against"),
    path("incidents", incidents.incidents, name="incidents"),
    path("incidents/new", opening.new, name="incident-new"),
    path("incidents/<int:pk>", incidents.overview, name="incident"),
    path("incidents/<int:pk>/", include(tabs)),
    path("changes", change_plans.plans, name="changes"),
    path("changes/new", change_plans.new, name="change-new"),
    path("changes/<int:pk>", change_plans.plan, name="change"),
    path("coverage", coverage.coverage, name="coverage"),
    path("erasures", erasures.erasures, name="erasures"),
    path("erasures/<uuid:pk>", erasures.erasure, name="erasure"),
    path("webhooks", admin.webhooks, name="webhooks"),
    path("audit", admin.audit, name="audit"),
    path("fragments/off", home.values_off, name="values-off"),
    path("fragments/runs/<str:uid>", inquiries.stage_panel, name="stage-panel"),
    path("fragments/traces/<uuid:pk>", inquiries.trace_panel, name="trace-panel"),
    path("fragments/groups/<uuid:pk>", inquiries.group_table, name="group-table"),
    path("fragments/comparisons/<uuid:pk>", inquiries.comparison_table, name="comparison-table"),
    path("fragments/incidents/<int:pk>/graph", radius.radius, name="incident-graph"),
    path("fragments/incidents/<int:pk>/watch", incidents.watch, name="incident-watch"),
    path("fragments/coverage/watch", coverage.watch, name="coverage-watch"),
    path("fragments/erasures/<uuid:pk>", erasures.report, name="erasure-report"),
]
