"""Planning a change to a column, dataset, event or metric."""

from typing import Any

from django.http import HttpResponse, HttpResponseBase, JsonResponse
from django.utils.http import content_disposition_header
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from graphs.selectors.datasets import dataset_named
from lineage_core.api.views import IgnoresAccept, Lists, answer
from lineage_core.errors import NotFound
from lineage_core.pages import validated
from lineage_core.roles import READERS, RESPONDERS
from lineage_core.spreadsheets import csv_download
from triage.selectors.change_plans import Review, change_plan_by_id, change_plans, proposed
from triage.serializers import change_plans as shapes
from triage.services.change_plans import change_plan_move, change_plan_save, checklists_fill
from triage.wording.change_exports import as_markdown, as_rows


class ChangePlanList(Lists):
    roles = {"GET": READERS, "POST": RESPONDERS}

    @extend_schema(operation_id="changes_list", responses=shapes.ChangePlanSerializer(many=True))
    def get(self, request: Request) -> Response:
        """Saved plans, open ones first."""
        return self.listed(change_plans(), shapes.ChangePlanSerializer)

    @extend_schema(request=shapes.ChangeRequest, responses={201: shapes.ReviewSerializer})
    def post(self, request: Request) -> Response:
        """Save a plan, with a checklist for each consumer."""
        asked = _proposal(shapes.ChangeRequest, request.data)
        review = change_plan_save(**asked, actor=str(request.user))
        return answer(request, shapes.ReviewSerializer, review, 201)


class Preview(Lists):
    """Who would be affected by a change, in rollout order. Nothing is saved."""

    @extend_schema(
        parameters=[shapes.Proposal, shapes.ConsumerQuery], responses=shapes.ChangePreview
    )
    def get(self, request: Request) -> Response:
        asked = validated(shapes.ConsumerQuery, request.query_params)
        review = Review(proposed(**_proposal(shapes.Proposal, request.query_params)))
        response = self.listed(review.shown(**asked), shapes.ConsumerSerializer)
        response.data = shapes.VerdictSerializer(review).data | response.data
        return response


class ChangePlanDetail(APIView):
    roles = {"GET": READERS, "PATCH": RESPONDERS}

    @extend_schema(responses=shapes.ReviewSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """Whether it is ready, by the graph as it is now."""
        return answer(request, shapes.ReviewSerializer, Review(change_plan_by_id(pk)))

    @extend_schema(request=shapes.ChangeMove, responses=shapes.ReviewSerializer)
    def patch(self, request: Request, pk: int) -> Response:
        """Finish, drop or reopen it."""
        plan, asked = change_plan_by_id(pk), validated(shapes.ChangeMove, request.data)
        review = change_plan_move(plan=plan, **asked, actor=str(request.user))
        return answer(request, shapes.ReviewSerializer, review)


class ConsumerList(Lists):
    roles = {"GET": READERS, "PATCH": RESPONDERS}

    @extend_schema(
        parameters=[shapes.ConsumerQuery], responses=shapes.ConsumerSerializer(many=True)
    )
    def get(self, request: Request, pk: int) -> Response:
        """Each consumer with its checklist, in rollout order."""
        plan, asked = change_plan_by_id(pk), validated(shapes.ConsumerQuery, request.query_params)
        return self.listed(Review(plan).shown(**asked), shapes.ConsumerSerializer)

    @extend_schema(request=shapes.ChecklistEntries, responses=shapes.ReviewSerializer)
    def patch(self, request: Request, pk: int) -> Response:
        """Fill in the checklists of one or more consumers."""
        plan, asked = change_plan_by_id(pk), validated(shapes.ChecklistEntries, request.data)
        review = checklists_fill(plan=plan, **asked, actor=str(request.user))
        return answer(request, shapes.ReviewSerializer, review)


class Export(IgnoresAccept):
    """The whole plan as a file: `json`, `md` or `csv`."""

    roles = {"GET": READERS}

    @extend_schema(
        responses={
            (200, "application/json"): shapes.ExportSerializer,
            (200, "text/markdown"): OpenApiTypes.STR,
            (200, "text/csv"): OpenApiTypes.STR,
        }
    )
    def get(self, request: Request, pk: int, extension: str) -> HttpResponseBase:
        if extension not in ("json", "md", "csv"):
            raise NotFound("A plan is exported as json, md or csv.")
        review, name = Review(change_plan_by_id(pk)), f"change-{pk}"
        plan = shapes.ExportSerializer(review, context={"request": request}).data
        if extension == "csv":
            return csv_download(name, as_rows(plan, [*shapes.ConsumerSerializer().fields]))
        headers = {"Content-Disposition": content_disposition_header(True, f"{name}.{extension}")}
        if extension == "md":
            return HttpResponse(as_markdown(plan), "text/markdown; charset=utf-8", headers=headers)
        return JsonResponse(plan, headers=headers, json_dumps_params={"indent": 2})


def _proposal(shape: type[shapes.Proposal], data: object) -> dict[str, Any]:
    asked = validated(shape, data)
    dataset = dataset_named(namespace=asked.pop("namespace"), dataset=asked["dataset"])
    return asked | {"dataset": dataset}
