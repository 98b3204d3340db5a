from typing import Any

from rest_framework import serializers

from graphs.analysis.agreement import Verdict
from graphs.analysis.specs import Sort
from graphs.intake.specs.fields import ContractFields, MappingFields, MetricFields
from graphs.models import Spec
from graphs.serializers.common import NamedDataset, OrNull
from lineage_core.api.serializers import CountField, LinkField, LongNameField, NameField


class DatasetLookup(serializers.Serializer[Any]):
    system = LongNameField(default="", allow_blank=True, help_text="A dataset's namespace.")
    entity = LongNameField(default="", allow_blank=True, help_text="A dataset, event or metric.")

    def validate(self, asked: dict[str, str]) -> dict[str, str]:
        return {name: text.strip() for name, text in asked.items()}


class SpecQuery(DatasetLookup):
    field = NameField(default="", allow_blank=True)
    version = NameField(default="", allow_blank=True)


class AgreementQuery(DatasetLookup):
    verdict = serializers.ChoiceField([v.value for v in Verdict], default="", allow_blank=True)


class NewSpecQuery(serializers.Serializer[Any]):
    sort = serializers.ChoiceField([sort.value for sort in Sort], default=Sort.MAPPING.value)
    like = CountField(required=False)


class FileQuery(serializers.Serializer[Any]):
    name = LongNameField(default="the file", help_text="For messages and the audit log.")


class Stored(serializers.Serializer[Any]):
    id = serializers.IntegerField(read_only=True)
    url = LinkField()

    def to_representation(self, spec: Spec) -> dict[str, Any]:
        url = self.fields["url"].to_representation(spec.get_absolute_url())
        return {"id": spec.pk, "url": url, **spec.content}


class MappingSerializer(Stored, MappingFields):
    pass


class ContractSerializer(Stored, ContractFields):
    pass


class MetricSerializer(Stored, MetricFields):
    pass


SERIALIZERS: dict[str, type[Stored]] = {
    Sort.MAPPING: MappingSerializer,
    Sort.CONTRACT: ContractSerializer,
    Sort.METRIC: MetricSerializer,
}


class SpecReceipt(serializers.Serializer[Any]):
    summary = serializers.CharField()
    added = serializers.IntegerField()
    changed = serializers.IntegerField()
    unchanged = serializers.IntegerField()
    replaced = serializers.IntegerField(help_text="Versions of a mapping that the file displaced.")
    new_datasets = NamedDataset(many=True)
    ignored_columns = serializers.ListField(child=serializers.CharField())


class AgreementLine(serializers.Serializer[Any]):
    verdict = serializers.ChoiceField([verdict.value for verdict in Verdict])
    reason = serializers.CharField()
    source_system = serializers.CharField(source="source.namespace")
    source_entity = serializers.CharField(source="source.name")
    source_field = OrNull()
    target_system = serializers.CharField(source="target.namespace")
    target_entity = serializers.CharField(source="target.name")
    target_field = OrNull()
    declared_by = serializers.IntegerField(
        source="spec", allow_null=True, help_text="The id of a mapping, contract or metric."
    )
