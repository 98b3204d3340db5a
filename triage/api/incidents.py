"""Opening, handling and closing incidents."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from graphs.selectors.datasets import dataset_named
from graphs.selectors.versions import version_named
from lineage_core.api.confinement import confined, limit_of
from lineage_core.api.views import Lists, answer
from lineage_core.errors import BacktrailError
from lineage_core.models import User
from lineage_core.namespaces import Outside
from lineage_core.pages import validated
from lineage_core.roles import READERS, RECORDERS, RESPONDERS
from triage.models import Incident
from triage.selectors import incidents as selectors
from triage.selectors.causes import causes_of
from triage.selectors.within import concerning, require_causes
from triage.serializers import alerts
from triage.serializers import incidents as shapes
from triage.services import causes, rulings
from triage.services import incidents as services
from triage.services.alerts import alert_receive
from triage.services.narrowing import incident_narrow, narrowed
from triage.services.opening import incident_open
from triage.services.outlines import outline_now
from triage.wording.incidents import summary


class OfIncident(APIView):
    @property
    def incident(self) -> Incident:
        found, limit = selectors.incident_by_id(self.kwargs["pk"]), limit_of(self.request)
        if limit and not Incident.objects.filter(concerning(limit), pk=found.pk).exists():
            raise Outside(f"Incident {found.pk} has not reached {limit}, to which you are limited.")
        return found

    def acting(self, shape: Any) -> dict[str, Any]:
        """The arguments of a service, from the request's body."""
        who = {"incident": self.incident, "actor": str(self.request.user)}
        return validated(shape, self.request.data) | who


class Action(OfIncident):
    roles = {"POST": RESPONDERS}

    def done(self) -> Response:
        return _brief(self.request, self.incident)


class IncidentList(Lists):
    roles = {"GET": READERS, "POST": RESPONDERS}

    @extend_schema(
        parameters=[shapes.IncidentQuery], responses=shapes.IncidentSerializer(many=True)
    )
    @confined
    def get(self, request: Request) -> Response:
        """Lists the incidents."""
        found = selectors.incidents(**validated(shapes.IncidentQuery, request.query_params))
        return self.listed_within(concerning, found, shapes.IncidentSerializer, selectors.tallies)

    @extend_schema(request=shapes.IncidentRequest, responses={201: shapes.Opened})
    @confined
    def post(self, request: Request) -> Response:
        """Open an incident, or join the open one that has the same cause. Marking starts."""
        asked = validated(shapes.IncidentRequest, request.data)
        subject = {
            name: asked.pop(name) for name in (*shapes.Subject().fields, "ahead") if name in asked
        }
        limit = limit_of(request)
        limit.require(filter(None, [subject.get("namespace")]), "That dataset")
        reported = causes.once_folded(lambda: causes.of_subject(**subject))
        require_causes(limit, reported)
        if columns := asked.pop("columns"):
            reported = narrowed(reported, columns)
        incident, new = incident_open(**asked, causes=reported, actor=str(request.user))
        response = _brief(request, incident, 201)
        response.data["joined"] = not new
        return response


class AlertIntake(APIView):
    """Open an incident from a monitor's alert. An Alertmanager or Grafana batch is taken too."""

    roles = {"POST": RECORDERS}

    @extend_schema(request=alerts.AlertSerializer, responses={201: alerts.AlertOutcomes})
    @confined
    def post(self, request: Request) -> Response:
        batch = request.data.get("alerts") if isinstance(request.data, dict) else None
        results: list[dict[str, Any]] = []
        refusals = []
        for alert in alerts.firing(batch) if isinstance(batch, list) else [request.data]:
            try:
                told = validated(alerts.AlertSerializer, alert)
                incident, new = alert_receive(
                    **told, limit=limit_of(request), actor=str(request.user)
                )
                results.append({"id": incident.pk, "joined": not new})
            except BacktrailError as error:
                refusals.append(error)
                results.append({"id": None, "error": error.as_dict()})
        if refusals and len(refusals) == len(results):
            raise refusals[0]
        return answer(request, alerts.AlertOutcomes, {"results": results}, 201 if results else 200)


class IncidentDetail(OfIncident):
    roles = {"GET": READERS, "PATCH": RESPONDERS}

    @extend_schema(responses=shapes.IncidentDetailSerializer)
    @confined
    def get(self, request: Request, pk: int) -> Response:
        """Gives an incident with its summary and gaps."""
        outline = outline_now(self.incident)
        facts = {
            "summary": summary(outline),
            "causes": causes_of(outline.incident).filter(by_hand=False),
            "gaps": outline.gaps,
        }
        return Response(_brief(request, outline.incident).data | shapes.IncidentFacts(facts).data)

    @extend_schema(request=shapes.IncidentChanges, responses=shapes.IncidentSerializer)
    def patch(self, request: Request, pk: int) -> Response:
        """Sets an incident's title, severity or assignee."""
        services.incident_change(**self.acting(shapes.IncidentChanges))
        return _brief(request, self.incident)


@extend_schema(request=None, responses=shapes.IncidentSerializer)
class Acknowledge(Action):
    def post(self, request: Request, pk: int) -> Response:
        """Acknowledges an incident."""
        person = request.user if isinstance(request.user, User) else None
        services.incident_acknowledge(
            incident=self.incident, actor=str(request.user), person=person
        )
        return self.done()


@extend_schema(request=shapes.Comment, responses=shapes.IncidentSerializer)
class CommentCreate(Action):
    @confined
    def post(self, request: Request, pk: int) -> Response:
        """Adds a comment to an incident."""
        services.incident_comment(**self.acting(shapes.Comment))
        return self.done()


@extend_schema(request=shapes.Closing, responses=shapes.IncidentSerializer)
class Close(Action):
    """Refused with 409 and `warnings` while anything is suspect or paused, unless confirmed."""

    def post(self, request: Request, pk: int) -> Response:
        services.incident_close(**self.acting(shapes.Closing))
        return self.done()


@extend_schema(request=shapes.Reason, responses=shapes.IncidentSerializer)
class Reopen(Action):
    def post(self, request: Request, pk: int) -> Response:
        """Opens a closed incident again."""
        services.incident_reopen(**self.acting(shapes.Reason))
        return self.done()


@extend_schema(request=shapes.Ruling, responses=shapes.IncidentSerializer)
class Rule(Action):
    """Mark or clear one output. What was built on it follows."""

    suspect = True

    def post(self, request: Request, pk: int) -> Response:
        asked = self.acting(shapes.Ruling)
        name = {part: asked.pop(part) for part in ("namespace", "dataset")}
        version = (
            version_named(**name, version=asked.pop("version")) if "version" in asked else None
        )
        rule = rulings.output_mark if self.suspect else rulings.output_clear
        rule(**asked, dataset=dataset_named(**name), version=version)
        return self.done()


@extend_schema(request=shapes.Narrowing, responses=shapes.IncidentSerializer)
class Narrow(Action):
    """Say which columns of a reported dataset are bad. Marks then follow column edges."""

    def post(self, request: Request, pk: int) -> Response:
        asked = self.acting(shapes.Narrowing)
        name = {part: asked.pop(part) for part in ("namespace", "dataset") if part in asked}
        incident_narrow(**asked, dataset=dataset_named(**name) if name else None)
        return self.done()


def _brief(request: Request, incident: Incident, status: int = 200) -> Response:
    return answer(request, shapes.IncidentSerializer, selectors.tallies([incident])[0], status)
