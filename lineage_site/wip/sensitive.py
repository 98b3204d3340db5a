from django.urls import path

from graphs.api import sensitive as api
from graphs.views.sensitive import sensitive

urlpatterns = [
    path("sensitive", sensitive, name="sensitive"),
    path("api/v1/sensitive", api.HolderList.as_view()),
    path("api/v1/sensitive.csv", api.ChecklistDownload.as_view(), name="sensitive-download"),
    path("api/v1/sensitive/tags", api.TagList.as_view(), name="api-sensitive-tags"),
    path("api/v1/sensitive/tags/<uuid:pk>", api.TagWithdrawal.as_view(), name="api-sensitive-tag"),
    path("api/v1/sensitive/<uuid:pk>/tick", api.PurgeTick.as_view(), name="api-purge"),
]

# "GET sensitive": READ,
# "GET api/v1/sensitive": READ,
# "GET api/v1/sensitive.csv": READ,
# "GET api/v1/sensitive/tags": READ,
# "POST api/v1/sensitive/tags": RESPOND,
# "DELETE api/v1/sensitive/tags/<uuid:pk>": RESPOND,
# "POST api/v1/sensitive/<uuid:pk>/tick": RESPOND,
