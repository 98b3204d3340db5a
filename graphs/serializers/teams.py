from typing import Any

from rest_framework import serializers

from graphs.analysis.claims import Level
from graphs.models import Team
from lineage_core.api.serializers import (
    ByName,
    LinkField,
    LongNameField,
    NameField,
    WebAddressField,
)


class RuleSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField(read_only=True)
    namespace = LongNameField(help_text="* stands for any text.")
    name = LongNameField(help_text="* stands for any text.")


class ClaimSerializer(RuleSerializer):
    team = ByName(slug_field="name", queryset=Team.objects.all())
    level = serializers.ChoiceField([level.value for level in Level])
    name = LongNameField(default="", allow_blank=True, help_text="Left out for a namespace.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs["level"] != Level.NAMESPACE and not attrs["name"]:
            raise serializers.ValidationError({"name": "Give a name or a pattern."})
        if attrs["level"] == Level.NAMESPACE and attrs["name"] not in ("", "*"):
            raise serializers.ValidationError({"name": "A claim on a namespace takes no name."})
        return attrs | {"name": attrs["name"] or "*"}


class TeamChanges(serializers.Serializer[Any]):
    """The name stays, since pipelines go by it."""

    contacts = serializers.CharField(required=False, allow_blank=True, max_length=4_000)
    runbook_url = WebAddressField(required=False)
    fallback = ByName(
        slug_field="name", queryset=Team.objects.all(), required=False, allow_null=True
    )


class NewTeam(TeamChanges):
    name = NameField()


class TeamSerializer(NewTeam):
    id = serializers.IntegerField()
    url = LinkField()
    claims = ClaimSerializer(many=True)
