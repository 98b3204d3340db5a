from django.urls import path

from graphs.api import datasets, derivations, events, imports, runs, search, teams, versions
from graphs.models import SourceRule
from graphs.selectors.lineage import Direction

urlpatterns = [
    path("lineage", events.EventIntake.as_view()),
    path("lineage/batch", events.BatchIntake.as_view()),
    path("events", events.EventList.as_view()),
    path("events/<slug:digest>", events.EventDetail.as_view(), name="api-event"),
    path("rejections", events.RejectionList.as_view()),
    path("imports", imports.ImportCreate.as_view(), name="api-imports"),
    path("imports/<uuid:pk>", imports.ImportDetail.as_view()),
    path("artifacts", versions.ArtifactCreate.as_view(), name="api-artifacts"),
    path("links", versions.LinkCreate.as_view(), name="api-links"),
    path("search", search.Searching.as_view()),
    path("datasets", datasets.DatasetList.as_view()),
    path("datasets/<uuid:pk>", datasets.DatasetDetail.as_view(), name="api-dataset"),
    path("datasets/<uuid:pk>/versions", versions.VersionList.as_view()),
    path("versions/<uuid:uid>", versions.VersionDetail.as_view()),
    path("datasets/<uuid:pk>/derivations", derivations.DerivationHistory.as_view()),
    path("versions/<uuid:uid>/diff", derivations.VersionDiff.as_view()),
    path("upstream", versions.Walk.as_view(direction=Direction.UP)),
    path("downstream", versions.Walk.as_view(direction=Direction.DOWN)),
    path("impact", versions.Impact.as_view()),
    path("orphan-roots", datasets.OrphanRootList.as_view()),
    path("sources", teams.SourceRuleList.as_view(), name="api-sources"),
    path("sources/<int:pk>", teams.RuleWithdrawal.as_view(model=SourceRule), name="api-source"),
    path("aliases", datasets.AliasList.as_view(), name="api-aliases"),
    path("aliases/suggested", datasets.SuggestionList.as_view()),
    path("pipelines", runs.PipelineList.as_view()),
    path("jobs", runs.JobList.as_view()),
    path("jobs/<uuid:pk>", runs.JobDetail.as_view()),
    path("runs", runs.RunList.as_view()),
    path("runs/<text:uid>", runs.RunDetail.as_view(), name="api-run"),
    path("teams", teams.TeamList.as_view(), name="api-teams"),
    path("teams/<int:pk>", teams.TeamDetail.as_view(), name="api-team"),
    path("teams/<int:pk>/datasets", teams.TeamDatasets.as_view()),
    path("claims", teams.ClaimCreate.as_view(), name="api-claims"),
    path("claims/<int:pk>", teams.RuleWithdrawal.as_view(), name="api-claim"),
]
