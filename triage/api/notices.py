from uuid import UUID

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from graphs.api.gaps import with_gaps
from graphs.selectors.pipelines import pipelines
from graphs.selectors.veil import HIDDEN, Veil
from graphs.serializers.gaps import page_with_gaps
from lineage_core.api.views import Lists, answer
from lineage_core.namespaces import Outside
from lineage_core.pages import validated
from lineage_core.roles import READERS, RESPONDERS
from triage.models import Notice, Policy
from triage.selectors.checks import check_totals
from triage.selectors.notices import entries, notices
from triage.selectors.past import policy_of
from triage.serializers import notices as shapes
from triage.services.notices import notice_dismiss, policy_set


class NoticeList(Lists):
    """Served values that are off, one entry for each cause."""

    @extend_schema(responses=page_with_gaps("NoticePage", shapes.NoticeSerializer))
    def get(self, request: Request) -> Response:
        veil, gaps = Veil.of(request), check_totals().gaps
        page = self.listed(notices(), shapes.NoticeSerializer, lambda some: entries(some, veil))
        return with_gaps(gaps, page)


class Dismiss(APIView):
    """Take an entry out of the inbox."""

    roles = {"POST": RESPONDERS}

    @extend_schema(request=shapes.Dismissal, responses={204: None})
    def post(self, request: Request, pk: int) -> Response:
        notice, asked = get_object_or_404(Notice, pk=pk), validated(shapes.Dismissal, request.data)
        notice_dismiss(notice=notice, **asked, actor=str(request.user))
        return Response(status=204)


class PolicyDetail(APIView):
    """A pipeline's pinned references, and what follows when one of its values is off."""

    roles = {"GET": READERS, "PATCH": RESPONDERS}

    @extend_schema(responses=shapes.PolicySerializer)
    def get(self, request: Request, pk: UUID) -> Response:
        return _policy(request, policy_of(get_object_or_404(pipelines(), pk=pk)))

    @extend_schema(request=shapes.PolicySerializer, responses=shapes.PolicySerializer)
    def patch(self, request: Request, pk: UUID) -> Response:
        job = get_object_or_404(pipelines(), pk=pk)
        asked = validated(shapes.PolicySerializer, request.data)
        if "references" in asked and Veil.of(request).hides_pins(job):
            raise Outside("Its periods lie outside your namespaces, so you may not pin them.")
        return _policy(request, policy_set(job=job, **asked, actor=str(request.user)))


def _policy(request: Request, policy: Policy) -> Response:
    response = answer(request, shapes.PolicySerializer, policy)
    if policy.references and Veil.of(request).hides_pins(policy.job):
        response.data["references"] = [HIDDEN]
    return response
