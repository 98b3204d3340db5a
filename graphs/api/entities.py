from collections.abc import Callable
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param
from rest_framework.views import APIView

from graphs.models import Entity
from graphs.models.entities import EntityName
from graphs.selectors.entities import correlated, entity_named
from graphs.selectors.entity_links import links_at, with_provenance
from graphs.selectors.entity_walks import walk_from
from graphs.selectors.lineage import Direction
from graphs.selectors.projections import events_of, standings_of
from graphs.selectors.veil import Veil
from graphs.serializers import entities as shapes
from graphs.services.entities import entity_events_add, entity_links_add, projections_report
from lineage_core import limits
from lineage_core.api.confinement import confined, limit_of
from lineage_core.api.parsers import LeaveUnread, inflated_body
from lineage_core.api.views import Lists
from lineage_core.errors import BacktrailError
from lineage_core.namespaces import ENTITIES
from lineage_core.pages import validated
from lineage_core.roles import RECORDERS


class Intake(APIView):
    roles = {"POST": RECORDERS}
    parser_classes = [LeaveUnread]
    body_limit = limits.ENTITY_BATCH_BYTES

    def stored(self, shape: type[shapes.Timed], store: Callable[[Any], int]) -> Response:
        limit_of(self.request).require([ENTITIES], "Every entity")
        body = inflated_body(self.request, self.body_limit)
        items, ignored = shapes.batch_in(body, shape)
        return Response({"received": len(items), "new": store(items), "ignored_fields": ignored})


def _takes(shape: type[shapes.Timed]) -> Callable[[Any], Any]:
    request = {"application/json": shape(many=True)}
    return extend_schema(request=request, responses=shapes.EntityReceipt)


class LinkIntake(Intake):
    """Takes links between entities: all or none. One that would close a cycle is refused."""

    @_takes(shapes.EntityLinkRequest)
    @confined
    def post(self, request: Request) -> Response:
        return self.stored(
            shapes.EntityLinkRequest,
            lambda links: entity_links_add(links=links, sender=str(request.user)),
        )


class EventIntake(Intake):
    """Takes events: all or none. Each becomes an entity of type `event`, linked to its cause."""

    @_takes(shapes.EntityEventRequest)
    @confined
    def post(self, request: Request) -> Response:
        return self.stored(
            shapes.EntityEventRequest,
            lambda events: entity_events_add(events=events, sender=str(request.user)),
        )


class ReportIntake(Intake):
    """Takes what projections have applied. A late or repeated report changes nothing."""

    @_takes(shapes.ProjectionReport)
    @confined
    def post(self, request: Request) -> Response:
        return self.stored(
            shapes.ProjectionReport, lambda reports: projections_report(reports=reports)
        )


class OfRecords(Lists):
    def check_permissions(self, request: Request) -> None:
        super().check_permissions(request)
        Veil.of(request).refuse_entities()


class EntityList(OfRecords):
    """The entities with an id, or those that were made under a correlation id."""

    @extend_schema(parameters=[shapes.EntityQuery], responses=shapes.EntitySerializer(many=True))
    def get(self, request: Request) -> Response:
        asked = validated(shapes.EntityQuery, request.query_params)
        key, correlation_id = asked["id"], asked["correlation_id"]
        if bool(key) == bool(correlation_id):
            raise BacktrailError("Give either id or correlation_id.")
        found = Entity.objects.filter(key=key).order_by("pk") if key else correlated(correlation_id)
        return self.listed(found, shapes.EntitySerializer)


class OfAnEntity(OfRecords):
    @property
    def entity(self) -> Entity:
        return entity_named(EntityName(**validated(shapes.EntityPath, self.kwargs)))


class EntityWalk(OfAnEntity):
    """All that an entity comes from, or leads to: nearest first."""

    direction = Direction.UP

    @extend_schema(parameters=[shapes.EntityWalkQuery], responses=shapes.EntityWalkSerializer)
    def get(self, request: Request, **name: str) -> Response:
        asked = validated(shapes.EntityWalkQuery, request.query_params)
        walk = walk_from(self.entity, self.direction, **asked)
        response = self.listed(walk.depths, shapes.EntityStop, _named)
        for turn in filter(response.data.get, ("next", "previous")):
            response.data[turn] = replace_query_param(response.data[turn], "as_of", walk.as_of)
        response.data["complete"] = walk.complete
        return response


def _named(depths: list[tuple[int, int]]) -> list[dict[str, object]]:
    rows = Entity.objects.filter(pk__in=dict(depths)).values("pk", "type", "key")
    names = {row["pk"]: row for row in rows}
    return [{**names[pk], "depth": depth} for pk, depth in depths]


class EntityLinks(OfAnEntity):
    """The links to and from an entity, with their provenance: the last received first."""

    @extend_schema(responses=shapes.EntityStepSerializer(many=True))
    def get(self, request: Request, **name: str) -> Response:
        return self.listed(links_at(self.entity), shapes.EntityStepSerializer, with_provenance)


class EntityEvents(OfAnEntity):
    """The events of an aggregate, the newest first."""

    @extend_schema(responses=shapes.EntityEventSerializer(many=True))
    def get(self, request: Request, **name: str) -> Response:
        return self.listed(events_of([self.entity]), shapes.EntityEventSerializer)


class EntityProjections(OfAnEntity):
    """Whether each projection has missed an event of an aggregate: the worst first."""

    @extend_schema(responses=shapes.ProjectionStanding(many=True))
    def get(self, request: Request, **name: str) -> Response:
        return self.listed(standings_of([self.entity]), shapes.ProjectionStanding)
