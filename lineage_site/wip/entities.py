from django.urls import path

from graphs.api import entities as api
from graphs.selectors.lineage import Direction
from graphs.views import entities

urlpatterns = [
    # "GET entities": READ
    path("entities", entities.entities, name="entities"),
    # "GET fragments/entities/graph": READ
    path("fragments/entities/graph", entities.entity_view, name="entity-view"),
    # "GET api/v1/entities": READ
    path("api/v1/entities", api.EntityList.as_view()),
    # "POST api/v1/entities/links", ".../events", ".../projections": RECORD
    path("api/v1/entities/links", api.LinkIntake.as_view()),
    path("api/v1/entities/events", api.EventIntake.as_view()),
    path("api/v1/entities/projections", api.ReportIntake.as_view()),
    # "GET api/v1/entities/<str:type>/<text:id>/upstream" and the four below: READ
    path("api/v1/entities/<str:type>/<text:id>/upstream", api.EntityWalk.as_view()),
    path(
        "api/v1/entities/<str:type>/<text:id>/downstream",
        api.EntityWalk.as_view(direction=Direction.DOWN),
    ),
    path("api/v1/entities/<str:type>/<text:id>/links", api.EntityLinks.as_view()),
    path("api/v1/entities/<str:type>/<text:id>/events", api.EntityEvents.as_view()),
    path("api/v1/entities/<str:type>/<text:id>/projections", api.EntityProjections.as_view()),
]
