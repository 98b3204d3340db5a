from django.urls import path

from graphs.api import backfills as api
from graphs.views import backfills as pages

urlpatterns = [
    # "GET backfills": READ, "POST backfills": RECORDERS
    path("api/v1/backfills", api.BackfillList.as_view(), name="api-backfills"),
    # These three must come before the detail. "POST backfills/{run}/cutover": RESPOND
    path("api/v1/backfills/<text:uid>/cutover", api.Cutover.as_view(), name="api-cutover"),
    # "GET backfills/{run}/exceptions": READ, "POST backfills/{run}/exceptions": RECORDERS
    path("api/v1/backfills/<text:uid>/exceptions", api.ExceptionList.as_view(), name="api-exceptions"),
    # "GET backfills/{run}/exceptions.csv": READ
    path("api/v1/backfills/<text:uid>/exceptions.csv", api.ExceptionDownload.as_view(), name="exceptions-download"),
    # "GET backfills/{run}": READ, "PATCH backfills/{run}": RECORDERS
    path("api/v1/backfills/<text:uid>", api.BackfillDetail.as_view(), name="api-backfill"),
    # "GET covers": READ
    path("api/v1/covers", api.CoveringQuestion.as_view()),
    # Pages: GET READ, but backfill-new: GET RESPOND
    path("backfills", pages.backfills, name="backfills"),
    path("backfills/new", pages.new, name="backfill-new"),
    path("runs/<text:uid>/backfill", pages.backfill, name="backfill"),
    path("covers", pages.covers, name="covers"),
]
