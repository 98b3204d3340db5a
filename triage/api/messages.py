"""Messages to owners, where they go, and webhooks. No answer holds a destination's address."""

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from graphs.models import Team
from lineage_core.api.views import Lists, answer
from lineage_core.pages import validated
from lineage_core.roles import ADMINS, READERS, RESPONDERS
from triage.api.incidents import OfIncident
from triage.models import Destination, Webhook
from triage.selectors.messages import messages
from triage.serializers import messages as shapes
from triage.services import messages as services
from triage.services.webhooks import webhook_add, webhook_remove


class MessageList(OfIncident, Lists):
    roles = {"GET": READERS, "POST": RESPONDERS}

    @extend_schema(responses=shapes.MessageSerializer(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """Lists an incident's messages, and whether each arrived."""
        return self.listed(messages().filter(incident=self.incident), shapes.MessageSerializer)

    @extend_schema(request=shapes.Telling, responses=shapes.MessageSerializer(many=True))
    def post(self, request: Request, pk: int) -> Response:
        """Send one message to each affected team that has not had this one."""
        sent = services.owners_tell(**self.acting(shapes.Telling))
        return self.listed(sent, shapes.MessageSerializer)


class DestinationList(Lists):
    roles = {"GET": READERS, "POST": ADMINS}

    @extend_schema(responses=shapes.DestinationSerializer(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """Lists where a team's messages go."""
        team = get_object_or_404(Team, pk=pk)
        return self.listed(team.destinations.all(), shapes.DestinationSerializer)

    @extend_schema(
        request=shapes.DestinationSerializer, responses={201: shapes.DestinationSerializer}
    )
    def post(self, request: Request, pk: int) -> Response:
        """Adds a destination for a team's messages."""
        team, asked = (
            get_object_or_404(Team, pk=pk),
            validated(shapes.DestinationSerializer, request.data),
        )
        made = services.destination_add(team=team, **asked, actor=str(request.user))
        return answer(request, shapes.DestinationSerializer, made, 201)


class DestinationRemoval(APIView):
    roles = {"DELETE": ADMINS}

    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        """Removes a destination."""
        found = get_object_or_404(Destination, pk=pk)
        services.destination_remove(destination=found, actor=str(request.user))
        return Response(status=204)


class TeamMessages(Lists):
    roles = {"GET": READERS, "POST": ADMINS}

    @extend_schema(responses=shapes.MessageSerializer(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """Lists the messages sent to a team."""
        team = get_object_or_404(Team, pk=pk)
        return self.listed(messages().filter(team=team), shapes.MessageSerializer)

    @extend_schema(request=None, responses={202: shapes.MessageSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Send the team a test."""
        sent = services.team_test(team=get_object_or_404(Team, pk=pk), actor=str(request.user))
        return answer(request, shapes.MessageSerializer, sent, 202)


class WebhookList(Lists):
    roles = {"GET": ADMINS, "POST": ADMINS}

    @extend_schema(responses=shapes.DestinationSerializer(many=True))
    def get(self, request: Request) -> Response:
        """Lists the webhooks."""
        return self.listed(Webhook.objects.all(), shapes.DestinationSerializer)

    @extend_schema(request=shapes.NewWebhook, responses={201: shapes.NewWebhook})
    def post(self, request: Request) -> Response:
        """Adds a webhook. Only this answer has its secret."""
        made = webhook_add(**validated(shapes.NewWebhook, request.data), actor=str(request.user))
        return answer(request, shapes.NewWebhook, made, 201)


class WebhookRemoval(APIView):
    roles = {"DELETE": ADMINS}

    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        """Removes a webhook."""
        webhook_remove(webhook=get_object_or_404(Webhook, pk=pk), actor=str(request.user))
        return Response(status=204)


class CallList(Lists):
    roles = {"GET": ADMINS}

    @extend_schema(responses=shapes.CallSerializer(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """Lists the calls of a webhook."""
        calls = get_object_or_404(Webhook, pk=pk).calls.order_by("-sequence")
        return self.listed(calls, shapes.CallSerializer)
