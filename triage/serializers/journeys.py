from typing import Any

from rest_framework import serializers

from graphs.analysis.journey import Place
from lineage_core import limits
from lineage_core.api.serializers import NameField
from triage.selectors.journeys import Journey, Search, Step
from triage.serializers.inquiries import KeyPartField, RowSerializer
from triage.wording.journeys import journey_text


class JourneyQuery(serializers.Serializer[Any]):
    key = serializers.ListField(
        child=KeyPartField(allow_blank=True, trim_whitespace=False, max_length=limits.KEY_BYTES),
        allow_empty=False,
        max_length=limits.KEY_COLUMNS,
        help_text="Once for each part. Some of a key's parts will do.",
    )
    stage = NameField(required=False, allow_blank=True, help_text="Default: wherever it is.")


class PlaceSerializer(serializers.Serializer[Place]):
    stage = serializers.CharField(source="stage.name")
    key = serializers.ListField(child=serializers.CharField())


class JourneyStepSerializer(serializers.Serializer[Step]):
    stage = serializers.CharField(source="stage.name")
    pipeline = serializers.CharField(source="stage.pipeline")
    run = serializers.CharField(source="stage.run")
    owner = serializers.CharField(source="stage.owner", allow_null=True)
    outcome = serializers.CharField()
    inputs = serializers.ListField(child=serializers.CharField())
    served = serializers.BooleanField()
    count = serializers.IntegerField()
    rows = RowSerializer(many=True)


class JourneySerializer(serializers.Serializer[Journey]):
    key = serializers.ListField(child=serializers.CharField())
    summary = serializers.SerializerMethodField()
    complete = serializers.BooleanField()
    steps = JourneyStepSerializer(many=True)

    def get_summary(self, journey: Journey) -> str:
        return journey_text(journey)


class JourneysSerializer(serializers.Serializer[Search]):
    journeys = JourneySerializer(many=True)
    others = PlaceSerializer(many=True)
    other_runs = serializers.SerializerMethodField()
    unsearched = serializers.SerializerMethodField(help_text="Stages whose keys are sensitive.")

    def get_unsearched(self, search: Search) -> list[str]:
        return [stage.name for stage in search.unsearched]

    def get_other_runs(self, search: Search) -> list[str]:
        return [run.name for run in search.other_runs]
