from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from lineage_core.api.confinement import confined
from lineage_core.api.serializers import LinkField
from lineage_core.api.views import Lists, answer
from lineage_core.models import Work, Worker
from lineage_core.pages import validated
from lineage_core.roles import ADMINS, EVERYONE
from lineage_core.work import parking


class BacklogSerializer(serializers.Serializer[Any]):
    pending = serializers.IntegerField(help_text="Accepted and not finished, follow-ons included.")
    parked = serializers.IntegerField(help_text="It kept failing, and waits for an admin.")
    workers = serializers.IntegerField(help_text="Those that are alive.")


class WorkQuery(serializers.Serializer[Any]):
    state = serializers.ChoiceField(parking.STATES, required=False)


class WorkSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField(source="work.pk")
    task = serializers.CharField(source="work.task")
    title = serializers.CharField()
    url = LinkField(source="path", help_text="Of what it concerns.")
    state = serializers.ChoiceField(parking.STATES, source="work.state")
    step = serializers.CharField(source="work.step")
    attempts = serializers.IntegerField(source="work.attempts")
    failure = serializers.CharField(source="work.failure", help_text="What last broke it.")
    discardable = serializers.BooleanField()
    created_at = serializers.DateTimeField(source="work.created_at")
    parked_at = serializers.DateTimeField(source="work.parked_at", allow_null=True)


class Status(APIView):
    """Background work. All of it is done only when none is pending and none is parked."""

    roles = {"GET": EVERYONE}

    @extend_schema(responses=BacklogSerializer)
    @confined
    def get(self, request: Request) -> Response:
        workers = Worker.objects.alive().count()
        return answer(request, BacklogSerializer, {**parking.backlog(), "workers": workers})


class WorkList(Lists):
    """Background work that is waiting, running or parked, the oldest first."""

    roles = {"GET": ADMINS}
    queryset = Work.objects.none()

    @extend_schema(parameters=[WorkQuery], responses=WorkSerializer(many=True))
    def get(self, request: Request) -> Response:
        found = parking.work_in(**validated(WorkQuery, request.query_params))
        return self.listed(found, WorkSerializer, parking.described)


class WorkRetry(APIView):
    """Try parked work again, with all its attempts restored."""

    roles = {"POST": ADMINS}

    @extend_schema(request=None, responses={202: WorkSerializer})
    def post(self, request: Request, pk: int) -> Response:
        [work] = parking.described([parking.work_retry(pk=pk, actor=str(request.user))])
        return answer(request, WorkSerializer, work, 202)


class WorkDiscard(APIView):
    """Give parked work up. An upload loses its files."""

    roles = {"DELETE": ADMINS}

    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        parking.work_discard(pk=pk, actor=str(request.user))
        return Response(status=204)
