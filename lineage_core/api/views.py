from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from lineage_core.models import Work
from lineage_core.roles import EVERYONE


class Status(APIView):
    """Background work that is accepted and not finished, follow-on work included."""

    roles = {"GET": EVERYONE}

    @extend_schema(responses=inline_serializer("Backlog", {"pending": serializers.IntegerField()}))
    def get(self, request: Request) -> Response:
        return Response({"pending": Work.objects.pending().count()})
