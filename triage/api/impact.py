"""What an incident affects, and its record."""

import json

from django.http import HttpResponse
from django.utils.http import content_disposition_header
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from graphs.analysis.names import Name
from graphs.api.gaps import with_gaps
from graphs.selectors.marks import suspicion_of
from graphs.serializers.gaps import page_with_gaps
from lineage_core.api.confinement import confined, limit_of
from lineage_core.api.views import IgnoresAccept, Lists, answer
from lineage_core.models import AuditEntry
from lineage_core.pages import validated
from lineage_core.roles import ADMINS, EVERYONE, READERS
from triage.api.incidents import OfIncident
from triage.selectors.doubts import marks_are_settled
from triage.selectors.impact import marks_of, suspects_of
from triage.selectors.incidents import activity_of
from triage.selectors.origins import Origins
from triage.selectors.quotes import IncidentVeil
from triage.selectors.report import report_of
from triage.serializers import impact as shapes
from triage.serializers.incidents import EntrySerializer
from triage.services.outlines import outline_now
from triage.wording.postmortem import markdown


class SuspectList(OfIncident, Lists):
    """Every marked version, nearest first, under the name that its writer used."""

    @extend_schema(responses=page_with_gaps("SuspectPage", shapes.SuspectSerializer))
    def get(self, request: Request, pk: int) -> Response:
        incident = self.incident
        gaps = outline_now(incident).gaps
        return with_gaps(
            gaps, self.listed(marks_of(incident), shapes.SuspectSerializer, suspects_of)
        )


class AffectedList(OfIncident, Lists):
    """The datasets that are suspect, have been, or lie downstream, by what matters most."""

    @extend_schema(responses=page_with_gaps("AffectedPage", shapes.AffectedSerializer))
    def get(self, request: Request, pk: int) -> Response:
        outline = outline_now(self.incident)
        return with_gaps(
            outline.gaps, self.listed(outline.entries, shapes.AffectedSerializer, outline.shown)
        )


class ServedList(OfIncident, Lists):
    """Served outputs with row links, each with its touched, unknown and untouched rows."""

    @extend_schema(responses=page_with_gaps("ServedPage", shapes.ServedSerializer))
    def get(self, request: Request, pk: int) -> Response:
        outline = outline_now(self.incident)
        return with_gaps(outline.gaps, self.listed(outline.marking.served, shapes.ServedSerializer))


class ChangeList(OfIncident, Lists):
    """What changed upstream around the onset, the oldest first."""

    @extend_schema(responses=shapes.ChangeSerializer(many=True))
    def get(self, request: Request, pk: int) -> Response:
        return self.listed(Origins(self.incident).changes, shapes.ChangeSerializer)


class Activity(OfIncident, Lists):
    @extend_schema(responses=EntrySerializer(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """Lists an incident's audit entries."""
        return self.listed(activity_of(self.incident), EntrySerializer)


class AuditLog(Lists):
    roles = {"GET": ADMINS}

    @extend_schema(responses=EntrySerializer(many=True))
    def get(self, request: Request) -> Response:
        """Lists the whole audit log."""
        return self.listed(AuditEntry.objects.all(), EntrySerializer)


class Report(OfIncident, IgnoresAccept):
    """The same bytes until something changes."""

    roles = {"GET": READERS}

    @extend_schema(responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, pk: int) -> HttpResponse:
        report = report_of(self.incident, IncidentVeil.of(request))
        text = json.dumps(report, indent=2, sort_keys=True) + "\n"
        return HttpResponse(text, content_type="application/json")


class Postmortem(OfIncident, IgnoresAccept):
    """The report as Markdown."""

    roles = {"GET": READERS}

    @extend_schema(responses={(200, "text/markdown"): OpenApiTypes.STR})
    def get(self, request: Request, pk: int) -> HttpResponse:
        return HttpResponse(
            markdown(report_of(self.incident, IncidentVeil.of(request))),
            content_type="text/markdown; charset=utf-8",
            headers={"Content-Disposition": content_disposition_header(True, f"incident-{pk}.md")},
        )


class Suspicion(APIView):
    """For consumers: is this dataset suspect?"""

    roles = {"GET": EVERYONE}

    @extend_schema(parameters=[shapes.SuspicionQuery], responses=shapes.SuspicionSerializer)
    @confined
    def get(self, request: Request) -> Response:
        asked = validated(shapes.SuspicionQuery, request.query_params)
        name = Name(asked["namespace"], asked["dataset"])
        limit_of(request).require([name.namespace], "That dataset")
        settled = marks_are_settled(name)  # First, so that it errs safely.
        facts = {"settled": settled, "found": suspicion_of(name, asked["version"])}
        return answer(request, shapes.SuspicionSerializer, facts)
