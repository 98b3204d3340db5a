from collections.abc import Callable, Sequence
from typing import Any

from django.db.models import Q, QuerySet
from rest_framework import serializers
from rest_framework.generics import GenericAPIView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from lineage_core.api.confinement import limit_of
from lineage_core.namespaces import Limit
from lineage_core.roles import READERS


class IgnoresAccept(APIView):
    # It answers whatever the Accept header says. A docstring would describe each subclass's route.
    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        return super().perform_content_negotiation(request, force=True)


# A view whose GET answers with a page of a list. A docstring here would describe each such route.
class Lists(GenericAPIView[Any]):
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

    def listed_within(
        self,
        inside: Callable[[Limit], Q],
        items: QuerySet[Any],
        serializer: type[serializers.Serializer[Any]],
        enrich: Callable[[Any], Sequence[Any]] = list,
    ) -> Response:
        """A limited token's list says that it is partial, lest it be read as an all-clear."""
        if not (limit := limit_of(self.request)):
            return self.listed(items, serializer, enrich)
        response = self.listed(items.filter(inside(limit)), serializer, enrich)
        response.data["limited_to"] = limit.patterns
        return response


def answer(
    request: Request, serializer: type[serializers.Serializer[Any]], item: Any, status: int = 200
) -> Response:
    return Response(serializer(item, context={"request": request}).data, status)
