"""The shape of a mapping, a contract and a metric: the same in a request, in YAML and in CSV."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from rest_framework import serializers

from graphs.analysis.specs import Content, Sort, name_in
from graphs.models import Criticality, Dataset
from lineage_core import limits
from lineage_core.api.serializers import LongNameField, NameField, TextField, WebAddressField
from lineage_core.wording import did_you_mean

_OPTIONAL: dict[str, Any] = {"default": "", "allow_blank": True}
_LISTED = re.compile(r'"((?:[^"]|"")*+)"\s*(?=[,;\n]|$)|([^,;\s][^,;\n]*)')


class Trimmed(LongNameField):
    """Spaces around a name that someone typed are a slip."""

    def to_internal_value(self, data: Any) -> str:
        return super().to_internal_value(data).strip() or self.fail("blank")


class VersionField(NameField):
    def to_internal_value(self, data: Any) -> str:
        if isinstance(data, float):
            raise serializers.ValidationError("Put it in quotes: as a number, 1.10 is 1.1.")
        return super().to_internal_value(data)


class Word(serializers.ChoiceField):
    def __init__(self, words: Sequence[str]) -> None:
        refusal = f"It must be one of: {', '.join(words)}."
        super().__init__(words, error_messages={"invalid_choice": refusal}, **_OPTIONAL)

    def to_internal_value(self, data: Any) -> Any:
        return super().to_internal_value(word(str(data)))


class Flag(serializers.BooleanField):
    default_error_messages = {"invalid": "It must be yes or no."}


class FieldNames(serializers.ListField):
    """A list, or one text with commas between the names."""

    child = NameField()

    def __init__(self) -> None:
        super().__init__(default=list, max_length=limits.COLUMNS_PER_STAGE)

    def to_internal_value(self, data: Any) -> list[str]:
        if isinstance(data, str):
            found = (each[2] or each[1].replace('""', '"') for each in _LISTED.finditer(data))
            data = [name for name in found if name.strip()]
        if isinstance(data, list) and len(data) > limits.COLUMNS_PER_STAGE:
            raise serializers.ValidationError(f"The limit is {limits.COLUMNS_PER_STAGE:,} fields.")
        return list(dict.fromkeys(super().to_internal_value(data)))


class Strict(serializers.Serializer[Any]):
    def to_internal_value(self, data: Any) -> Any:
        """A misspelt `active` must not pass unread. A blank is as good as a field left out."""
        if isinstance(data, dict):
            for name in sorted(data.keys() - self.fields.keys()):
                hint = did_you_mean(name[:80], self.fields)
                problem = f"There is no field {name[:80]!r}.{hint}"
                raise serializers.ValidationError({"non_field_errors": [problem]})
            data = {name: value for name, value in data.items() if value not in (None, "")}
        return super().to_internal_value(data)


class SpecFields(Strict):
    owner = NameField(**_OPTIONAL, help_text="A team's name.")
    active = Flag(default=True, help_text="Only what is active enters the graph.")
    documentation_url = WebAddressField(default="")


class MappingFields(SpecFields):
    source_system = Trimmed(help_text="A dataset's namespace.")
    source_entity = Trimmed(help_text="A dataset's name.")
    source_field = NameField(**_OPTIONAL)
    source_kind = Word(Dataset.Kind.values)
    target_system = Trimmed()
    target_entity = Trimmed()
    target_field = NameField(**_OPTIONAL)
    target_kind = Word(Dataset.Kind.values)
    transformation = NameField(**_OPTIONAL)
    rule = TextField(**_OPTIONAL)
    version = VersionField(**_OPTIONAL, help_text="Of the rule.")
    criticality = Word(Criticality.values)

    def validate(self, told: Content) -> Content:
        source, target = told["source_field"].casefold(), told["target_field"].casefold()
        if bool(source) != bool(target):
            raise serializers.ValidationError("Give a field at both ends, or at neither.")
        if source == target and name_in(told, "source_") == name_in(told, "target_"):
            raise serializers.ValidationError("The source and the target are the same.")
        return told


class ConsumerFields(Strict):
    system = Trimmed()
    entity = Trimmed()
    kind = Word(Dataset.Kind.values)
    criticality = Word(Criticality.values)
    owner = NameField(**_OPTIONAL)

    def get_fields(self) -> dict[str, Any]:
        return {**super().get_fields(), "fields": FieldNames()}  # A serializer has that attribute.


class ContractFields(SpecFields):
    system = Trimmed()
    entity = Trimmed(help_text="The event or dataset.")
    kind = Word(Dataset.Kind.values)
    version = VersionField()
    producer = NameField(**_OPTIONAL)
    consumers = ConsumerFields(many=True, default=list)

    def get_fields(self) -> dict[str, Any]:
        return {**super().get_fields(), "fields": FieldNames()}

    def validate(self, told: Content) -> Content:
        offered, seen = {name.casefold() for name in told["fields"]}, {name_in(told)}
        for index, consumer in enumerate(told["consumers"]):
            name = name_in(consumer)
            absent = [each for each in consumer["fields"] if each.casefold() not in offered]
            if name in seen:
                problem = f"{name.name!r} is named twice in this contract."
            elif offered and absent:
                problem = f"{name.name!r} reads {absent[0]!r}, which the contract's fields lack."
            else:
                seen.add(name)
                continue
            raise serializers.ValidationError({"consumers": {index: [problem]}})
        return told


class SourceFields(Strict):
    system = Trimmed()
    entity = Trimmed()
    field = NameField(**_OPTIONAL)


class MetricFields(SpecFields):
    system = Trimmed(default="metrics")
    entity = Trimmed(help_text="The metric's name.")
    version = VersionField()
    definition = TextField(**_OPTIONAL)
    criticality = Word(Criticality.values)
    sources = SourceFields(many=True, allow_empty=False)


FIELDS: dict[str, type[SpecFields]] = {
    Sort.MAPPING: MappingFields,
    Sort.CONTRACT: ContractFields,
    Sort.METRIC: MetricFields,
}


def word(spelling: str) -> str:
    """`Source Field` and `source-field` are `source_field`."""
    return re.sub(r"[\s_-]+", "_", spelling.strip().lower())


def listed(names: Iterable[str]) -> str:
    """As `FieldNames` reads them."""
    return ", ".join(
        '"{}"'.format(name.replace('"', '""')) if re.search('[,;\n"]', name) else name
        for name in names
    )
