from django.urls import path

from graphs.api import retention as api
from graphs.views import retention as views

urlpatterns = [
    # "GET storage": READ
    path("api/v1/storage", api.StorageList.as_view()),
    # "GET retention": ADMIN, "POST retention": ADMIN
    path("api/v1/retention", api.RetentionRun.as_view(), name="api-retention"),
    # "PUT jobs/<uuid:pk>/retention": ADMIN
    path(
        "api/v1/jobs/<uuid:pk>/retention", api.RetentionDetail.as_view(), name="api-job-retention"
    ),
    # Page, GET: READ
    path("storage", views.storage, name="storage"),
    # Pages, GET: ADMIN
    path("storage/retention", views.retention, name="retention"),
    path("storage/<uuid:pk>", views.pipeline_retention, name="pipeline-retention"),
]
