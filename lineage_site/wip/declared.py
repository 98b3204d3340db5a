from django.urls import URLPattern, path

from graphs.analysis.specs import Sort
from graphs.api import specs as api
from graphs.views import specs

urlpatterns: list[URLPattern] = [
    path("declared", specs.declared, name="declared"),
    path("declared/comparison", specs.comparison, name="declared-comparison"),
    path("declared/new", specs.new, name="spec-new"),
    path("declared/<int:pk>", specs.spec, name="spec"),
    path("api/v1/declared", api.SpecLoad.as_view(), name="api-declared"),
    path("api/v1/declared/comparison", api.AgreementList.as_view()),
    *(route for sort in Sort for route in api.routes_of(sort, "api/v1/")),
]

# "GET declared": READ,
# "GET declared/comparison": READ,
# "GET declared/new": RESPOND,
# "GET declared/<int:pk>": READ,
# "POST api/v1/declared": RECORD,
# "GET api/v1/declared/comparison": READ,
# "GET api/v1/mappings": READ,
# "POST api/v1/mappings": RESPOND,
# "GET api/v1/mappings/<int:pk>": READ,
# "PATCH api/v1/mappings/<int:pk>": RESPOND,
# "DELETE api/v1/mappings/<int:pk>": RESPOND,
# "GET api/v1/mappings/download": READ,
# "GET api/v1/contracts": READ,
# "POST api/v1/contracts": RESPOND,
# "GET api/v1/contracts/<int:pk>": READ,
# "PATCH api/v1/contracts/<int:pk>": RESPOND,
# "DELETE api/v1/contracts/<int:pk>": RESPOND,
# "GET api/v1/contracts/download": READ,
# "GET api/v1/metrics": READ,
# "POST api/v1/metrics": RESPOND,
# "GET api/v1/metrics/<int:pk>": READ,
# "PATCH api/v1/metrics/<int:pk>": RESPOND,
# "DELETE api/v1/metrics/<int:pk>": RESPOND,
# "GET api/v1/metrics/download": READ,
