from uuid import UUID

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from graphs.models import Job
from lineage_core.api.views import answer
from lineage_core.pages import validated
from lineage_core.roles import READERS, RESPONDERS
from triage.api.incidents import Action, OfIncident
from triage.selectors.replay import instructions, pass_for, steps_of, template_of
from triage.serializers import replay as shapes
from triage.serializers.incidents import IncidentSerializer
from triage.services.outlines import outline_now
from triage.services.replay import command_set, step_tick


class Plan(OfIncident):
    """Each job and interval once, in running order."""

    roles = {"GET": READERS}

    @extend_schema(responses=shapes.PlanSerializer)
    def get(self, request: Request, pk: int) -> Response:
        incident = self.incident
        gaps, replay_pass = outline_now(incident).gaps, pass_for(incident, request.user)
        steps = instructions(steps_of(incident), replay_pass)
        return answer(
            request, shapes.PlanSerializer, {"steps": steps, "gaps": gaps, "pass": replay_pass}
        )


@extend_schema(request=shapes.Tick, responses=IncidentSerializer)
class Tick(Action):
    """Tick a step by hand, or take that back."""

    def post(self, request: Request, pk: int, step: UUID) -> Response:
        step_tick(**self.acting(shapes.Tick), step_id=step)
        return self.done()


class Command(APIView):
    """The template of the command that replays a job."""

    roles = {"GET": READERS, "PUT": RESPONDERS}

    @extend_schema(responses=shapes.TemplateSerializer)
    def get(self, request: Request, pk: UUID) -> Response:
        return Response({"template": template_of(get_object_or_404(Job, pk=pk))})

    @extend_schema(request=shapes.TemplateSerializer, responses=shapes.TemplateSerializer)
    def put(self, request: Request, pk: UUID) -> Response:
        job, asked = (
            get_object_or_404(Job, pk=pk),
            validated(shapes.TemplateSerializer, request.data),
        )
        command_set(job=job, **asked, actor=str(request.user))
        return self.get(request, pk)
