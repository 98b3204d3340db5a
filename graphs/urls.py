from django.urls import path

from graphs.views import datasets, derivations, explorer, intake, jobs, search, teams

urlpatterns = [
    path("search", search.search, name="search"),
    path("datasets", datasets.datasets, name="datasets"),
    path("datasets/<uuid:pk>", datasets.dataset, name="dataset"),
    path("datasets/<uuid:pk>/graph", explorer.explorer, name="explorer"),
    path("versions/<uuid:uid>", datasets.version, name="version"),
    path("datasets/<uuid:pk>/derivations", derivations.history, name="derivations"),
    path("versions/<uuid:uid>/diff", derivations.diff, name="version-diff"),
    path("sources", datasets.sources, name="sources"),
    path("aliases", datasets.aliases, name="aliases"),
    path("jobs", jobs.jobs, name="jobs"),
    path("jobs/<uuid:pk>", jobs.job, name="job"),
    path("runs", jobs.runs, name="runs"),
    path("runs/<text:uid>/details", jobs.run, name="run-details"),
    path("runs/<str:uid>/healthy", jobs.run_healthy, name="run-healthy"),
    path("teams", teams.teams, name="teams"),
    path("teams/<int:pk>", teams.team, name="team"),
    path("events", intake.events, name="events"),
    path("imports", intake.imports, name="imports"),
    path("fragments/imports", intake.import_list, name="import-list"),
    path("fragments/datasets/<uuid:pk>/graph", explorer.explorer_view, name="explorer-view"),
]
