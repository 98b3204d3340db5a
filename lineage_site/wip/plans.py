from django.urls import path

from triage.api import change_plans as api
from triage.views import change_plans

urlpatterns = [
    path("changes", change_plans.plans, name="changes"),
    path("changes/new", change_plans.new, name="change-new"),
    path("changes/<int:pk>", change_plans.plan, name="change"),
    path("api/v1/changes", api.ChangePlanList.as_view(), name="api-change-plans"),
    path("api/v1/changes/preview", api.Preview.as_view()),
    path("api/v1/changes/<int:pk>", api.ChangePlanDetail.as_view(), name="api-change-plan"),
    path(
        "api/v1/changes/<int:pk>/consumers", api.ConsumerList.as_view(), name="api-change-consumers"
    ),
    path(
        "api/v1/changes/<int:pk>/plan.<slug:extension>",
        api.Export.as_view(),
        name="api-change-export",
    ),
]

# "GET changes": READ,
# "GET changes/new": READ,
# "GET changes/<int:pk>": READ,
# "GET api/v1/changes": READ,
# "POST api/v1/changes": RESPOND,
# "GET api/v1/changes/preview": READ,
# "GET api/v1/changes/<int:pk>": READ,
# "PATCH api/v1/changes/<int:pk>": RESPOND,
# "GET api/v1/changes/<int:pk>/consumers": READ,
# "PATCH api/v1/changes/<int:pk>/consumers": RESPOND,
# "GET api/v1/changes/<int:pk>/plan.<slug:extension>": READ,
