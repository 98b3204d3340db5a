"""Pauses, and the gate."""

from functools import partial
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from graphs.analysis.names import Name
from graphs.selectors.datasets import datasets_named
from graphs.selectors.within import named_within
from graphs.serializers.common import DatasetName
from lineage_core.api.confinement import confined, limit_of
from lineage_core.api.views import Lists, answer
from lineage_core.models import Token
from lineage_core.namespaces import Outside
from lineage_core.pages import validated
from lineage_core.roles import EVERYONE, READERS, RECORDERS, RESPONDERS, SENDERS
from triage.api.incidents import Action, OfIncident
from triage.selectors.pauses import active_pauses, fared
from triage.serializers import pauses as shapes
from triage.services.gate import Answer, gate_ask
from triage.services.messages import owners_tell
from triage.services.outlines import outline_now
from triage.services.pauses import incident_pause, incident_resume


class IncidentPause(OfIncident, Lists):
    roles = {"GET": READERS, "POST": RESPONDERS}

    @extend_schema(responses=shapes.PreviewSerializer(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """What pausing all would stop, and whose it is."""
        outline = outline_now(self.incident)
        return self.listed(outline.preview, shapes.PreviewSerializer, outline.previewed)

    @extend_schema(request=shapes.Pausing, responses=shapes.Changed)
    @confined
    def post(self, request: Request, pk: int) -> Response:
        """Pauses the publication of affected datasets, by default all."""
        asked = _with_datasets(request, self.acting(shapes.Pausing))
        notify = asked.pop("notify")
        paused = incident_pause(**asked)
        if notify:
            owners_tell(incident=asked["incident"], actor=asked["actor"], note=asked["reason"])
        return answer(request, shapes.Changed, {"datasets": paused})


class IncidentResume(Action):
    @extend_schema(request=shapes.Resuming, responses=shapes.Changed)
    @confined
    def post(self, request: Request, pk: int) -> Response:
        """Lifts an incident's pauses, by default all."""
        resumed = incident_resume(**_with_datasets(request, self.acting(shapes.Resuming)))
        return answer(request, shapes.Changed, {"datasets": resumed})


class PauseList(Lists):
    """All that is paused, the longest first."""

    @extend_schema(responses=shapes.HeldSerializer(many=True))
    @confined
    def get(self, request: Request) -> Response:
        inside = partial(named_within, group="dataset__group")
        return self.listed_within(inside, active_pauses(), shapes.HeldSerializer, fared)


class Gate(APIView):
    roles = {"GET": EVERYONE, "POST": RECORDERS}

    @extend_schema(parameters=[DatasetName], responses=shapes.GateAnswer)
    @confined
    def get(self, request: Request) -> Response:
        """May this dataset be published?"""
        [found] = self._ask(datasets=[validated(DatasetName, request.query_params)])
        return answer(request, shapes.GateAnswer, found)

    @extend_schema(request=shapes.GateRequest, responses=shapes.GateAnswers)
    @confined
    def post(self, request: Request) -> Response:
        """The same for several, and with a replay pass or an override."""
        found = self._ask(**validated(shapes.GateRequest, request.data))
        return answer(request, shapes.GateAnswers, {"results": found})

    def _ask(self, datasets: list[dict[str, str]], **options: Any) -> list[Answer]:
        limit_of(self.request).require((each["namespace"] for each in datasets), "A dataset")
        caller = self.request.user
        by_job = isinstance(caller, Token) and caller.role in SENDERS
        options["only_read"] = set(_names([each for each in datasets if each.get("read_only")]))
        return gate_ask(names=_names(datasets), actor=str(caller), by_job=by_job, **options)


def _names(datasets: list[dict[str, str]]) -> list[Name]:
    return [Name(each["namespace"], each["dataset"]) for each in datasets]


def _with_datasets(request: Request, asked: dict[str, Any]) -> dict[str, Any]:
    chosen, limit = asked.get("datasets"), limit_of(request)
    if limit and (not chosen or asked.get("notify")):
        raise Outside("A limited token must name the datasets, and cannot notify their owners.")
    limit.require((each["namespace"] for each in chosen or ()), "A dataset")
    return asked | {"datasets": datasets_named(_names(chosen)) if chosen else None}
