from django.urls import include, path

from triage.api import (
    change_plans,
    coverage,
    erasures,
    holds,
    impact,
    inbox,
    incidents,
    inquiries,
    journeys,
    messages,
    notices,
    replay,
)

of_an_incident = [
    path("acknowledge", incidents.Acknowledge.as_view(), name="api-acknowledge"),
    path("comments", incidents.CommentCreate.as_view(), name="api-comments"),
    path("mark", incidents.Rule.as_view(suspect=True), name="api-mark"),
    path("clear", incidents.Rule.as_view(suspect=False), name="api-clear"),
    path("narrow", incidents.Narrow.as_view(), name="api-narrow"),
    path("close", incidents.Close.as_view(), name="api-close"),
    path("reopen", incidents.Reopen.as_view(), name="api-reopen"),
    path("suspects", impact.SuspectList.as_view()),
    path("impact", impact.AffectedList.as_view()),
    path("served", impact.ServedList.as_view()),
    path("changes", impact.ChangeList.as_view()),
    path("coverage", coverage.IncidentBlindSpots.as_view()),
    path("activity", impact.Activity.as_view()),
    path("report", impact.Report.as_view(), name="api-report"),
    path("report.md", impact.Postmortem.as_view(), name="api-postmortem"),
    path("pause", holds.Pause.as_view(), name="api-pause"),
    path("resume", holds.Resume.as_view(), name="api-resume"),
    path("messages", messages.MessageList.as_view(), name="api-messages"),
    path("replay", replay.Plan.as_view()),
    path("replay/<uuid:step>", replay.Tick.as_view(), name="api-tick"),
]

of_a_change = [
    path("consumers", change_plans.ConsumerList.as_view(), name="api-change-consumers"),
    path("plan.<slug:extension>", change_plans.Export.as_view(), name="api-change-export"),
]

of_an_erasure = [
    path("confirm", erasures.ErasureConfirmation.as_view(), name="api-erasure-confirm"),
    path("versions", erasures.ErasureVersions.as_view(), name="api-erasure-versions"),
]

urlpatterns = [
    path("runs/<str:uid>/rows", inquiries.StageRows.as_view(), name="api-stage-rows"),
    path("runs/<str:uid>/journeys", journeys.Journeys.as_view()),
    path("traces", inquiries.TraceCreate.as_view(), name="api-traces"),
    path("traces/<uuid:pk>", inquiries.TraceDetail.as_view(), name="api-trace"),
    path("comparisons", inquiries.ComparisonCreate.as_view()),
    path("comparisons/<uuid:pk>", inquiries.ComparisonDetail.as_view()),
    path("groups/<uuid:pk>/rows", inquiries.GroupRows.as_view(), name="api-group-rows"),
    path("groups/<uuid:pk>/rows.csv", inquiries.GroupDownload.as_view(), name="group-download"),
    path("incidents", incidents.IncidentList.as_view(), name="api-incidents"),
    path("incidents/<int:pk>", incidents.IncidentDetail.as_view(), name="api-incident"),
    path("incidents/<int:pk>/", include(of_an_incident)),
    path("changes", change_plans.ChangePlanList.as_view(), name="api-change-plans"),
    path("changes/preview", change_plans.Preview.as_view()),
    path("changes/<int:pk>", change_plans.ChangePlanDetail.as_view(), name="api-change-plan"),
    path("changes/<int:pk>/", include(of_a_change)),
    path("coverage", coverage.BlindSpotList.as_view()),
    path("coverage/download", coverage.CoverageDownload.as_view(), name="api-coverage-download"),
    path("coverage/refresh", coverage.CoverageRefresh.as_view(), name="api-coverage-refresh"),
    path("coverage/<uuid:pk>/acceptance", coverage.Acceptance.as_view(), name="api-acceptance"),
    path("erasures", erasures.ErasureList.as_view(), name="api-erasures"),
    path("erasures/<uuid:pk>", erasures.ErasureDetail.as_view(), name="api-erasure"),
    path("erasures/<uuid:pk>/", include(of_an_erasure)),
    path("alerts", incidents.AlertIntake.as_view()),
    path("suspicion", impact.Suspicion.as_view()),
    path("audit", impact.AuditLog.as_view()),
    path("gate", holds.Gate.as_view()),
    path("pauses", holds.PauseList.as_view()),
    path("inbox/failing", inbox.Failing.as_view()),
    path("inbox/overdue", inbox.Overdue.as_view()),
    path("inbox/off", notices.NoticeList.as_view()),
    path("inbox/off/<int:pk>/dismiss", notices.Dismiss.as_view(), name="api-dismiss"),
    path("jobs/<uuid:pk>/policy", notices.PolicyDetail.as_view(), name="api-policy"),
    path("jobs/<uuid:pk>/command", replay.Command.as_view(), name="api-command"),
    path(
        "teams/<int:pk>/destinations", messages.DestinationList.as_view(), name="api-destinations"
    ),
    path("teams/<int:pk>/messages", messages.TeamMessages.as_view(), name="api-team-messages"),
    path("destinations/<int:pk>", messages.DestinationRemoval.as_view(), name="api-destination"),
    path("webhooks", messages.WebhookList.as_view(), name="api-webhooks"),
    path("webhooks/<int:pk>", messages.WebhookRemoval.as_view(), name="api-webhook"),
    path("webhooks/<int:pk>/calls", messages.CallList.as_view()),
]
