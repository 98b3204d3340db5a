"""What is stored, and for how long."""

from uuid import UUID

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from graphs.models import Job
from graphs.selectors.retention import dry_run
from graphs.selectors.storage import retention_of
from graphs.selectors.usage import storage_now
from graphs.serializers import retention as shapes
from graphs.services.retention import retention_request, retention_set
from graphs.services.usage import storage_lately
from lineage_core.api.views import Lists, answer
from lineage_core.pages import validated
from lineage_core.roles import ADMINS


class StorageList(Lists):
    """Bytes by pipeline and kind, the largest first, with each pipeline's retention."""

    @extend_schema(responses=shapes.StoragePage)
    def get(self, request: Request) -> Response:
        found = storage_lately() or storage_now()
        response = self.listed(found.pipelines, shapes.UsageSerializer)
        response.data.update(shapes.StorageFacts(found).data)
        return response


class RetentionDetail(APIView):
    """How long a pipeline keeps its rows, and its history."""

    roles = {"PUT": ADMINS}

    @extend_schema(request=shapes.RetentionDays, responses=shapes.RetentionSerializer)
    def put(self, request: Request, pk: UUID) -> Response:
        job = retention_of(get_object_or_404(Job, pk=pk)).job
        days = validated(shapes.RetentionDays, request.data)
        policy = retention_set(job=job, **days, actor=str(request.user))
        return answer(request, shapes.RetentionSerializer, policy)


class RetentionRun(Lists):
    roles = {"GET": ADMINS, "POST": ADMINS}

    @extend_schema(parameters=[shapes.DryRunQuery], responses=shapes.DryRunPage)
    def get(self, request: Request) -> Response:
        """The dry run: each run that is past its days, and why it is kept if it is."""
        asked = validated(shapes.DryRunQuery, request.query_params)
        job = get_object_or_404(Job, pk=asked.pop("job_id")) if asked else None
        found = dry_run(retention_of(job, **asked) if job else None)
        response = self.listed(found.entries, shapes.OldRunSerializer)
        response.data.update(shapes.DryRunFacts(found).data)
        return response

    @extend_schema(request=None, responses={202: None})
    def post(self, request: Request) -> Response:
        """Apply every pipeline's retention now."""
        retention_request(actor=str(request.user))
        return Response(status=202)
