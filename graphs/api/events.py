from django.db.models import Q
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from graphs.intake.openlineage.receive import as_batch, noting_refusal, parse, receive
from graphs.models import Event
from graphs.selectors.events import events, rejections
from graphs.serializers import events as shapes
from lineage_core import limits
from lineage_core.api.confinement import confined, limit_of
from lineage_core.api.parsers import LeaveUnread, inflated_body
from lineage_core.api.views import IgnoresAccept, Lists, answer
from lineage_core.pages import validated
from lineage_core.roles import EVERYONE, READERS, SENDERS


class Intake(IgnoresAccept):
    """Producers are careless of Content-Type and Accept, so neither is looked at."""

    roles = {"POST": SENDERS}
    parser_classes = [LeaveUnread]
    body_limit = limits.EVENT_BYTES

    def body(self) -> bytes:
        with noting_refusal(b"", str(self.request.user)):
            return inflated_body(self.request, self.body_limit)


class EventIntake(Intake):
    """Takes one OpenLineage event. It is on disk by the time of the answer."""

    @extend_schema(
        request={"application/json": OpenApiTypes.OBJECT}, responses=shapes.ReceiptSerializer
    )
    @confined
    def post(self, request: Request) -> Response:
        body, sender = self.body(), str(request.user)
        with noting_refusal(body, sender):
            document = parse(body)
        receipt = receive([document], sender=sender, limit=limit_of(request))
        if receipt.refused:
            raise receipt.refused[0]
        return answer(request, shapes.ReceiptSerializer, receipt)


class BatchIntake(Intake):
    """Takes an array of OpenLineage events, each on its own merits."""

    @extend_schema(
        request={"application/json": {"type": "array", "items": {"type": "object"}}},
        responses=shapes.BatchReceiptSerializer,
    )
    @confined
    def post(self, request: Request) -> Response:
        body, sender = self.body(), str(request.user)
        with noting_refusal(body, sender):
            documents = as_batch(parse(body))
        refused = receive(documents, sender=sender, limit=limit_of(request)).refused
        received, failed = len(documents), len(refused)
        outcome = {
            "status": "partial_success" if refused else "success",
            "summary": {"received": received, "successful": received - failed, "failed": failed},
            "failed_events": [{"index": i, "reason": e.message} for i, e in refused.items()],
        }
        return answer(request, shapes.BatchReceiptSerializer, outcome)


class EventList(Lists):
    """Stored events, the last received first."""

    roles = {"GET": EVERYONE}

    @extend_schema(parameters=[shapes.EventQuery], responses=shapes.EventSerializer(many=True))
    @confined
    def get(self, request: Request) -> Response:
        found = events(**validated(shapes.EventQuery, request.query_params))
        return self.listed_within(
            lambda _: Q(sender=str(request.user)), found, shapes.EventSerializer
        )


class EventDetail(APIView):
    """An event as it was sent, less its passwords."""

    roles = {"GET": READERS}

    @extend_schema(responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, digest: str) -> Response:
        return Response(Event.parse(get_object_or_404(Event, digest=digest).text))


class RejectionList(Lists):
    """What was sent as an event and refused, the newest first."""

    roles = {"GET": EVERYONE}

    @extend_schema(responses=shapes.RejectionSerializer(many=True))
    @confined
    def get(self, request: Request) -> Response:
        own = Q(sender=str(request.user))
        return self.listed_within(lambda _: own, rejections(), shapes.RejectionSerializer)
