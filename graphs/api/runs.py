from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from graphs.models import Job, Run
from graphs.selectors.runs import pipelines, run_by_id, runs_of
from graphs.serializers import (
    HealthyMark,
    PipelineSerializer,
    RunDetailSerializer,
    RunSerializer,
)
from graphs.services.runs import run_mark_healthy
from lineage_core.pages import validated
from lineage_core.roles import READERS, RESPONDERS


class PipelineList(ListAPIView[Job]):
    """Pipelines, the most recently run first."""

    roles = {"GET": READERS}
    serializer_class = PipelineSerializer
    queryset = pipelines()


class RunList(ListAPIView[Run]):
    """A pipeline's runs, the newest first."""

    roles = {"GET": READERS}
    serializer_class = RunSerializer
    queryset = Run.objects.none()

    def get_queryset(self) -> QuerySet[Run]:
        return runs_of(get_object_or_404(pipelines(), pk=self.kwargs["pk"]))


class RunDetail(APIView):
    roles = {"GET": READERS, "PATCH": RESPONDERS}

    @extend_schema(responses=RunDetailSerializer)
    def get(self, request: Request, uid: str) -> Response:
        """A run and its stages, upstream first."""
        return Response(RunDetailSerializer(run_by_id(uid), context={"request": request}).data)

    @extend_schema(request=HealthyMark, responses=RunSerializer)
    def patch(self, request: Request, uid: str) -> Response:
        """Mark a run healthy, or withdraw that."""
        run = run_by_id(uid)
        run_mark_healthy(run=run, **validated(HealthyMark, request.data), actor=str(request.user))
        return Response(RunSerializer(run, context={"request": request}).data)
