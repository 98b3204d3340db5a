from typing import Any

from rest_framework import serializers

from graphs.intake.documents.importing import Outcome
from lineage_core.api.serializers import InstantField, LinkField, LongNameField, NameField


class Naming(serializers.Serializer[Any]):
    namespace = LongNameField(
        default="", allow_blank=True, help_text="Left out: the document's, else `dplyneage`."
    )
    table = LongNameField(default="", allow_blank=True, help_text="For the node called `output`.")


class Versioning(Naming):
    version = NameField(default="", allow_blank=True, help_text="Left out: its time.")
    written_at = InstantField(required=False, help_text="Left out: now.")


class ImportedSerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField(source="version.uid")
    url = LinkField(source="version.get_absolute_url")
    namespace = serializers.CharField(source="version.dataset.namespace")
    dataset = serializers.CharField(source="version.dataset.name")
    version = serializers.CharField(source="version.name")
    outcome = serializers.ChoiceField([outcome.value for outcome in Outcome])
    summary = serializers.CharField(source="__str__")
    edges = serializers.IntegerField(allow_null=True, help_text="Null: it has no derivation.")


class DocumentReceiptSerializer(serializers.Serializer[Any]):
    versions = ImportedSerializer(many=True)


class CheckSerializer(serializers.Serializer[Any]):
    """Describes the answer, which is what `backtrail check --format json` prints."""

    verdict = serializers.ChoiceField(["safe", "breaking", "unknown"])
    summary = serializers.CharField()
    changes = serializers.ListField(child=serializers.DictField())
    unchecked = serializers.ListField(child=serializers.CharField())
    notes = serializers.ListField(child=serializers.CharField())
