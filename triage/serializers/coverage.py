from typing import Any

from rest_framework import serializers

from graphs.serializers.common import OrNull, Search
from graphs.serializers.gaps import GapSerializer
from lineage_core.api.serializers import LinkField, LongNameField, NameField
from triage.models import BlindSpot
from triage.selectors.blind_spots import KINDS


class CoverageQuery(Search):
    kind = serializers.ChoiceField(list(KINDS), default="", allow_blank=True)
    team = NameField(default="", allow_blank=True)
    namespace = LongNameField(default="", allow_blank=True)
    accepted = serializers.BooleanField(default=False, help_text="Those, in place of the others.")


class OptionalLink(LinkField):
    def to_representation(self, path: str) -> Any:
        return super().to_representation(path) if path else None


class BlindSpotSerializer(serializers.Serializer[BlindSpot]):
    id = serializers.UUIDField()
    kind = serializers.ChoiceField(list(KINDS))
    namespace = OrNull()
    subject = serializers.CharField()
    url = LinkField(source="path")
    team = OrNull()
    criticality = serializers.CharField(help_text="Of the most critical dataset that it touches.")
    outward = serializers.BooleanField(help_text="That dataset leaves the pipelines.")
    missing = serializers.CharField()
    why = serializers.SerializerMethodField()
    fix = serializers.CharField()
    fix_url = OptionalLink(
        source="fix_path", allow_null=True, help_text="Of the form that does it."
    )
    send = OrNull(help_text="What a pipeline is to send or run.")
    first_seen_at = serializers.DateTimeField()
    accepted_at = serializers.DateTimeField(allow_null=True)
    accepted_by = OrNull()
    reason = OrNull()

    def get_why(self, spot: BlindSpot) -> str:
        return KINDS[spot.kind].why


class CoverageCheck(serializers.Serializer[Any]):
    kind = serializers.ChoiceField(list(KINDS))
    title = serializers.CharField()
    found = serializers.IntegerField(help_text="Not counting the accepted.")
    accepted = serializers.IntegerField()
    examined = serializers.IntegerField(source="inspection.examined")
    checked_at = serializers.DateTimeField(source="inspection.at", allow_null=True)
    failed = serializers.BooleanField(source="inspection.failed", help_text="Since then.")


class CoverageFacts(serializers.Serializer[Any]):
    refreshed_at = serializers.DateTimeField(allow_null=True)
    refreshing = serializers.BooleanField()
    complete = serializers.BooleanField(help_text="There are no gaps.")
    gaps = GapSerializer(many=True, help_text="Why the list may not be all there is.")
    checks = CoverageCheck(many=True, help_text="Over the whole record, whatever is listed.")


class CoveragePage(CoverageFacts):
    count = serializers.IntegerField()
    next = serializers.URLField(allow_null=True)
    results = BlindSpotSerializer(many=True)
