from collections.abc import Callable, Sequence
from typing import Any

from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.generics import GenericAPIView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from lineage_core.models import Work
from lineage_core.roles import EVERYONE, READERS


class Status(APIView):
    """Background work that is accepted and not finished, follow-on work included."""

    roles = {"GET": EVERYONE}

    @extend_schema(responses=inline_serializer("Backlog", {"pending": serializers.IntegerField()}))
    def get(self, request: Request) -> Response:
        return Response({"pending": Work.objects.pending().count()})


class IgnoresAccept(APIView):
    # It answers whatever the Accept header says. A docstring would describe each subclass's route.
    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        return super().perform_content_negotiation(request, force=True)


class Lists(GenericAPIView[Any]):
    """A view whose GET answers with a page of a list."""

    roles = {"GET": READERS}

    def listed(
        self,
        items: Any,
        serializer: type[serializers.Serializer[Any]],
        enrich: Callable[[Any], Sequence[Any]] = list,
        **context: Any,
    ) -> Response:
        """`enrich` loads what is shown beside the items, for this page of them alone."""
        shown = enrich(self.paginate_queryset(items))
        context |= self.get_serializer_context()
        return self.get_paginated_response(serializer(shown, many=True, context=context).data)


def answer(
    request: Request, serializer: type[serializers.Serializer[Any]], item: Any, status: int = 200
) -> Response:
    return Response(serializer(item, context={"request": request}).data, status)
