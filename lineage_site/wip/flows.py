from django.urls import path

from graphs.api import flows as api
from graphs.views import flows as views

urlpatterns = [
    # "GET flows": READ, "GET flows/new": RESPOND, "GET flows/<int:pk>": READ, "GET read-logs": READ
    path("flows", views.flows, name="flows"),
    path("flows/new", views.new, name="flow-new"),
    path("flows/<int:pk>", views.flow, name="flow"),
    path("read-logs", views.readers, name="read-logs"),
    # GET: READ, POST: RECORDERS
    path("api/v1/flows", api.FlowList.as_view(), name="api-flows"),
    # GET: READ; PATCH, DELETE: RESPONDERS
    path("api/v1/flows/<int:pk>", api.FlowDetail.as_view(), name="api-flow"),
    # POST: RESPONDERS
    path("api/v1/flows/<int:pk>/review", api.FlowReview.as_view(), name="api-flow-review"),
    # GET: READ
    path("api/v1/flows/download", api.FlowDownload.as_view(), name="api-flows-download"),
    # POST: RECORDERS
    path("api/v1/flows/upload", api.FlowUpload.as_view(), name="api-flows-upload"),
    # GET: READ, POST: RECORDERS
    path("api/v1/read-logs", api.ReadLogList.as_view(), name="api-read-logs"),
    # GET: READ
    path("api/v1/readers", api.ReaderList.as_view(), name="api-readers"),
    # POST: RESPONDERS, both
    path(
        "api/v1/readers/<uuid:pk>/register",
        api.ReaderRegister.as_view(),
        name="api-reader-register",
    ),
    path(
        "api/v1/readers/<uuid:pk>/dismiss", api.ReaderDismiss.as_view(), name="api-reader-dismiss"
    ),
]
