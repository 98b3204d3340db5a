"""Tags on columns, and the purge checklist."""

from collections.abc import Iterator
from uuid import UUID

from django.http import StreamingHttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from graphs.models import Dataset
from graphs.selectors.datasets import dataset_named
from graphs.selectors.sensitive import Checklist, column_tags
from graphs.serializers import sensitive as shapes
from graphs.services.sensitive import column_tag, column_untag, purge_tick
from lineage_core.api.views import IgnoresAccept, Lists, answer
from lineage_core.namespaces import Limit
from lineage_core.pages import validated
from lineage_core.roles import READERS, RESPONDERS
from lineage_core.spreadsheets import Cells, csv_download

_HEADER = "namespace dataset column basis label via owner state ticked_by ticked_at note"


class TagList(Lists):
    roles = {"GET": READERS, "POST": RESPONDERS}

    @extend_schema(responses=shapes.ColumnTagSerializer(many=True))
    def get(self, request: Request) -> Response:
        """Lists the columns tagged as sensitive."""
        return self.listed(column_tags(), shapes.ColumnTagSerializer)

    @extend_schema(request=shapes.TagRequest, responses={201: shapes.ColumnTagSerializer})
    def post(self, request: Request) -> Response:
        """Say that a column is sensitive."""
        asked = validated(shapes.TagRequest, request.data)
        dataset = dataset_named(namespace=asked.pop("namespace"), dataset=asked.pop("dataset"))
        tag = column_tag(dataset=dataset, **asked, actor=str(request.user))
        return answer(request, shapes.ColumnTagSerializer, tag, 201)


class TagWithdrawal(APIView):
    roles = {"DELETE": RESPONDERS}

    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: UUID) -> Response:
        """Withdraws a tag."""
        tag = get_object_or_404(column_tags(), pk=pk)
        Limit.of(request.user).require([tag.dataset.namespace], "That column")
        column_untag(tag=tag, actor=str(request.user))
        return Response(status=204)


class HolderList(Lists):
    """The datasets that hold, or may hold, a sensitive column: the purge checklist."""

    @extend_schema(responses=shapes.ChecklistPage)
    def get(self, request: Request) -> Response:
        checklist = Checklist()
        response = self.listed(checklist.items, shapes.HolderSerializer)
        response.data.update(shapes.ChecklistFacts(checklist).data)
        return response


class ChecklistDownload(IgnoresAccept):
    roles = {"GET": READERS}

    @extend_schema(responses={(200, "text/csv"): OpenApiTypes.STR})
    def get(self, request: Request) -> StreamingHttpResponse:
        """Gives the purge checklist as CSV."""
        return csv_download("sensitive", list(_rows(Checklist())))


class PurgeTick(APIView):
    """Tick a dataset on the checklist, or take that back."""

    roles = {"POST": RESPONDERS}

    @extend_schema(request=shapes.Ticking, responses={204: None})
    def post(self, request: Request, pk: UUID) -> Response:
        dataset, asked = get_object_or_404(Dataset, pk=pk), validated(shapes.Ticking, request.data)
        purge_tick(dataset=dataset, **asked, actor=str(request.user))
        return Response(status=204)


def _rows(checklist: Checklist) -> Iterator[Cells]:
    yield _HEADER.split()
    for item in checklist.items:
        owner, purge = item.profile.owner, item.purge
        tick = (purge.actor, f"{purge.at:%F %R} UTC", purge.note) if purge else ("", "", "")
        found = [(c.column, c.basis.value, c.label, str(c.via or "")) for c in item.copies]
        found += [("", "unknown", "", str(item.unknown_from))] if item.unknown_from else []
        for each in found:
            yield *item.profile.dataset.full_name, *each, owner and owner.team, item.state, *tick
    for source, target, expression in checklist.masked:
        masked = target.column, "masked", "", str(source)
        yield *target.dataset.full_name, *masked, *[""] * 4, expression
    if not checklist.complete:
        yield "", "", "", "incomplete", *[""] * 6, checklist.summary
