from uuid import UUID

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from graphs.models import Job
from graphs.selectors import jobs
from graphs.selectors.pipelines import pipeline_run, pipelines
from graphs.selectors.within import runs_within
from graphs.serializers import runs as shapes
from graphs.serializers.common import Listing
from graphs.serializers.pipelines import HealthyMark, PipelineSerializer
from graphs.services.runs import run_mark_healthy
from lineage_core.api.confinement import confined, limit_of
from lineage_core.api.views import Lists, answer
from lineage_core.namespaces import Limit
from lineage_core.pages import validated
from lineage_core.roles import READERS, RESPONDERS


class PipelineList(Lists):
    """The jobs that send run folders, the most recently run first."""

    @extend_schema(responses=PipelineSerializer(many=True))
    @confined
    def get(self, request: Request) -> Response:
        return self.listed_within(Limit.on, pipelines(), PipelineSerializer)


class JobList(Lists):
    @extend_schema(parameters=[Listing], responses=shapes.JobSerializer(many=True))
    @confined
    def get(self, request: Request) -> Response:
        """Lists the jobs."""
        found = jobs.jobs(**validated(Listing, request.query_params))
        return self.listed_within(Limit.on, found, shapes.JobSerializer, jobs.job_profiles)


class JobDetail(APIView):
    """A job, and its edges in today's graph."""

    roles = {"GET": READERS}

    @extend_schema(responses=shapes.JobDetailSerializer)
    @confined
    def get(self, request: Request, pk: UUID) -> Response:
        [profile] = jobs.job_profiles([get_object_or_404(Job, pk=pk)])
        limit_of(request).require([profile.job.namespace], "That job")
        return answer(request, shapes.JobDetailSerializer, profile)


class RunList(Lists):
    """Runs, the newest first."""

    @extend_schema(parameters=[shapes.RunQuery], responses=shapes.RunSerializer(many=True))
    @confined
    def get(self, request: Request) -> Response:
        found = jobs.runs(**validated(shapes.RunQuery, request.query_params))
        return self.listed_within(runs_within, found, shapes.RunSerializer)


class RunDetail(APIView):
    roles = {"GET": READERS, "PATCH": RESPONDERS}

    @extend_schema(responses=shapes.RunDetailSerializer)
    @confined
    def get(self, request: Request, uid: str) -> Response:
        """A run, with what it read and wrote; a run folder's also with its stages."""
        run = jobs.run_by_id(uid)
        limit_of(request).require([run.job.namespace], "That run")
        return answer(request, shapes.RunDetailSerializer, run)

    @extend_schema(request=HealthyMark, responses=shapes.RunSerializer)
    def patch(self, request: Request, uid: str) -> Response:
        """Mark a run folder's run healthy, or withdraw that."""
        run = pipeline_run(uid)
        run_mark_healthy(run=run, **validated(HealthyMark, request.data), actor=str(request.user))
        return answer(request, shapes.RunSerializer, run)
