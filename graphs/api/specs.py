"""Mappings, contracts and metrics. Each sort has the same routes."""

from typing import Any

from django.http import StreamingHttpResponse
from django.shortcuts import get_object_or_404
from django.urls import URLPattern, path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from graphs.analysis.specs import Sort
from graphs.intake.specs import load_files, sheet
from graphs.intake.specs.fields import FIELDS
from graphs.models import Spec
from graphs.selectors.agreement import agreement_of
from graphs.selectors.specs import specs
from graphs.serializers import specs as shapes
from graphs.services.specs import spec_remove, spec_save
from lineage_core import limits
from lineage_core.api.parsers import LeaveUnread, file_body
from lineage_core.api.views import IgnoresAccept, Lists, answer
from lineage_core.pages import validated
from lineage_core.roles import READERS, RECORDERS, RESPONDERS
from lineage_core.spreadsheets import csv_download


class SpecList(Lists):
    roles = {"GET": READERS, "POST": RESPONDERS}
    sort = Sort.MAPPING

    def get(self, request: Request) -> Response:
        """Those that name a dataset or field, at either end."""
        found = specs(**validated(shapes.SpecQuery, request.query_params))
        return self.listed(found.filter(sort=self.sort), shapes.SERIALIZERS[self.sort])

    def post(self, request: Request) -> Response:
        """Declares a new one."""
        spec = spec_save(spec=_checked(self.sort, request.data), actor=str(request.user))
        return answer(request, shapes.SERIALIZERS[self.sort], spec, 201)


class SpecDetail(APIView):
    roles = {"GET": READERS, "PATCH": RESPONDERS, "DELETE": RESPONDERS}
    sort = Sort.MAPPING

    def get(self, request: Request, pk: int) -> Response:
        """Gives one as it was declared."""
        return answer(request, shapes.SERIALIZERS[self.sort], self._spec(pk))

    def patch(self, request: Request, pk: int) -> Response:
        """A list that is given replaces the whole list."""
        held, given = self._spec(pk).content, request.data
        spec = _checked(self.sort, held | given if isinstance(given, dict) else given)
        spec_save(spec=spec, replacing=pk, actor=str(request.user))
        return answer(request, shapes.SERIALIZERS[self.sort], spec)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        """Removes one."""
        spec_remove(pk=self._spec(pk).pk, actor=str(request.user))
        return Response(status=204)

    def _spec(self, pk: int) -> Spec:
        return get_object_or_404(Spec, sort=self.sort, pk=pk)


class SpecDownload(IgnoresAccept):
    """A file that can be edited and loaded again."""

    roles = {"GET": READERS}
    sort = Sort.MAPPING

    @extend_schema(parameters=[shapes.SpecQuery], responses={(200, "text/csv"): OpenApiTypes.STR})
    def get(self, request: Request) -> StreamingHttpResponse:
        found = specs(**validated(shapes.SpecQuery, request.query_params)).filter(sort=self.sort)
        contents = list(found.values_list("content", flat=True))
        return csv_download(f"{self.sort}s", sheet.rows_of(self.sort, contents))


class SpecLoad(APIView):
    """Takes a YAML or CSV file as the body. It is loaded whole or refused whole."""

    roles = {"POST": RECORDERS}
    parser_classes = [LeaveUnread]
    body_limit = limits.DECLARED_FILE_BYTES

    @extend_schema(
        parameters=[shapes.FileQuery],
        request={"application/yaml": OpenApiTypes.BINARY, "text/csv": OpenApiTypes.BINARY},
        responses=shapes.SpecReceipt,
    )
    def post(self, request: Request) -> Response:
        name = validated(shapes.FileQuery, request.query_params)["name"]
        data = file_body(request, self.body_limit)
        receipt = load_files([(name, data)], actor=str(request.user))
        return answer(request, shapes.SpecReceipt, receipt)


class AgreementList(Lists):
    """Each declared flow, and each observed one that nothing declares. Disagreements come first."""

    @extend_schema(parameters=[shapes.AgreementQuery], responses=shapes.AgreementLine(many=True))
    def get(self, request: Request) -> Response:
        asked = validated(shapes.AgreementQuery, request.query_params)
        found = agreement_of(system=asked["system"], entity=asked["entity"])
        return self.listed(found.lines_with(asked["verdict"]), shapes.AgreementLine)


def routes_of(sort: Sort) -> list[URLPattern]:
    shape, route = shapes.SERIALIZERS[sort], f"{sort}s"
    listing = _described(
        SpecList,
        get=extend_schema(parameters=[shapes.SpecQuery], responses=shape(many=True)),
        post=extend_schema(request=shape, responses={201: shape}),
    )
    detail = _described(
        SpecDetail,
        get=extend_schema(responses=shape),
        patch=extend_schema(request=shape, responses=shape),
    )
    return [
        path(route, listing.as_view(sort=sort), name=f"api-{sort}s"),
        path(f"{route}/<int:pk>", detail.as_view(sort=sort), name=f"api-{sort}"),
        path(f"{route}.csv", SpecDownload.as_view(sort=sort), name=f"api-{sort}s-download"),
    ]


def _described(view: type[APIView], **methods: Any) -> type[APIView]:
    """A schema belongs to a class, so each sort needs its own."""
    return extend_schema_view(**methods)(type(view.__name__, (view,), {}))


def _checked(sort: Sort, given: object) -> Spec:
    """What was fetched can be sent back as it came."""
    if isinstance(given, dict):
        given = {name: value for name, value in given.items() if name not in ("id", "url")}
    return Spec.of(sort, validated(FIELDS[sort], given))
