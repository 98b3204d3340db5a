"""The shape of `run.json`."""

import json
import math
from collections.abc import Iterator
from typing import Any

from rest_framework import serializers

from backtrail._columns.graph import DIRECT, INDIRECT
from graphs.analysis.backfills import Validation
from graphs.analysis.timeline import Mode
from graphs.intake.loose import Loose
from graphs.intake.scrub import scrubbed
from graphs.intake.text import column_name
from graphs.models import Criticality, Dataset, Run
from lineage_core import limits
from lineage_core.addresses import without_passwords
from lineage_core.api.serializers import (
    CountField,
    InstantField,
    LongNameField,
    NameField,
    TextField,
    WebAddressField,
)
from lineage_core.wording import did_you_mean

FORMAT = 1


class Fields(serializers.Serializer[Any]):
    def to_internal_value(self, data: Any) -> Any:
        """A null is as good as a field left out."""
        if isinstance(data, dict):
            data = {name: value for name, value in data.items() if value is not None}
        return super().to_internal_value(data)

    def unknown(self, data: dict[str, Any], path: str = "") -> Iterator[str]:
        """A warning for each field of valid `data` that this release does not read."""
        for name, value in data.items():
            field = self.fields.get(name)
            if field is None:
                hint = did_you_mean(name.lower(), self.fields)
                yield f"run.json: the unknown field {path + name[:80]!r} was not read.{hint}"
            elif isinstance(field, serializers.ListSerializer) and isinstance(field.child, Fields):
                for index, item in enumerate(value or []):
                    yield from field.child.unknown(item, f"{path}{name}[{index}].")


class AddressField(LongNameField):
    """A namespace or a dataset's name, which must meet the same name in an event."""

    def to_internal_value(self, data: Any) -> str:
        if not (text := super().to_internal_value(data).strip()):
            self.fail("blank")
        return text


class ColumnField(NameField):
    def to_internal_value(self, data: Any) -> str:
        return column_name(super().to_internal_value(data))


class ColumnsField(serializers.ListField):
    child = ColumnField()

    def to_internal_value(self, data: Any) -> list[str]:
        columns = super().to_internal_value([data] if isinstance(data, str) else data)
        return list(dict.fromkeys(columns))


class WordField(serializers.ChoiceField):
    def to_internal_value(self, data: Any) -> Any:
        word = str(data).strip().lower()
        if word not in self.choices and (word or not self.allow_blank):
            raise serializers.ValidationError(
                f"{str(data)[:80]!r} is not one of: {', '.join(self.choices)}."
            )
        return word


class ParametersField(serializers.DictField):
    def to_internal_value(self, data: Any) -> dict[str, str]:
        given = json.loads(scrubbed(super().to_internal_value(data)))
        return {name: Loose(value).as_shown for name, value in given.items()}


class CodeField(serializers.CharField):
    def __init__(self) -> None:
        super().__init__(default="", allow_blank=True)

    def to_internal_value(self, data: Any) -> str:
        return without_passwords(super().to_internal_value(data))


class FileField(serializers.CharField):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(max_length=1_024, **kwargs)


class IntervalFields(Fields):
    start = InstantField()
    end = InstantField()

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs["start"] > attrs["end"]:
            raise serializers.ValidationError("It ends before it starts.")
        return attrs


class InputFields(Fields):
    stage = NameField(required=False)
    namespace = AddressField(required=False)
    dataset = AddressField(required=False)
    version = NameField(required=False)
    links = FileField(required=False)
    watermark = NameField(default="", allow_blank=True)
    precision = WordField(["exact", "superset"], default="exact")
    reason = TextField(default="", allow_blank=True)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        named = {"stage", "namespace", "dataset", "version"} & set(attrs)
        if named not in ({"stage"}, {"dataset", "version"}, {"namespace", "dataset", "version"}):
            raise serializers.ValidationError('Give either "stage", or "dataset" and "version".')
        return attrs


class OriginFields(Fields):
    stage = NameField(required=False)
    namespace = AddressField(required=False)
    dataset = AddressField(required=False)
    column = AddressField()
    kind = WordField(["direct", *DIRECT, *INDIRECT], default="direct")
    expression = CodeField()
    masking = serializers.BooleanField(default=False)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if ("stage" in attrs) == ("dataset" in attrs):
            raise serializers.ValidationError('Give either "stage" or "dataset".')
        return attrs


class PickerFields(OriginFields):
    kind = WordField(INDIRECT, default="indirect")


class DerivationFields(Fields):
    column = AddressField()
    expression = CodeField()
    rule = NameField(default="", allow_blank=True)
    masking = serializers.BooleanField(default=False)
    inputs = OriginFields(many=True, default=list)


class ControlFields(Fields):
    period = NameField(required=False)
    rows = CountField(required=False)
    total = serializers.FloatField(required=False)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if not {"rows", "total"} & set(attrs) or not math.isfinite(attrs.get("total", 0)):
            raise serializers.ValidationError('Give "rows", a finite "total", or both.')
        return attrs


class MappedFields(Fields):
    source = NameField(default="", allow_blank=True, help_text="Blank: the target is new.")  # type: ignore[assignment]
    target = NameField(default="", allow_blank=True, help_text="Blank: the source is dropped.")
    rule = TextField(default="", allow_blank=True)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if not (attrs["source"] or attrs["target"]):
            raise serializers.ValidationError('Give a "source" column, a "target", or both.')
        return attrs | {"rule": without_passwords(attrs["rule"])}


class ReportFields(Fields):
    """What is told of a backfill or migration."""

    kind = WordField(Run.Kind.values, required=False, allow_blank=True)
    mapping = MappedFields(many=True, required=False, max_length=limits.MAPPED_FIELDS)  # type: ignore[call-arg]
    validation = WordField([each.value for each in Validation], required=False, allow_blank=True)
    validation_note = TextField(required=False, allow_blank=True)
    source_checksum = NameField(required=False, allow_blank=True)
    target_checksum = NameField(required=False, allow_blank=True)
    exception_count = CountField(required=False)


REPORT_FIELDS = tuple(ReportFields().get_fields())


class SpellingFields(Fields):
    dates = WordField(["dmy", "mdy", "text"], required=False)
    decimal = WordField([".", ",", "text"], required=False)


class StageFields(SpellingFields):
    name = NameField()
    key = ColumnsField(allow_empty=False, max_length=limits.KEY_COLUMNS)
    rows = FileField()
    inputs = InputFields(many=True, required=False, max_length=limits.FILES_PER_FOLDER)  # type: ignore[call-arg]
    namespace = AddressField(required=False)
    dataset = AddressField(required=False)
    version = NameField(required=False)
    mode = WordField([Mode.REPLACE.value, Mode.APPEND.value], default=Mode.REPLACE.value)
    partition = NameField(default="", allow_blank=True)
    run_id = NameField(default="", allow_blank=True)
    criticality = WordField(Criticality.values, default=Criticality.MEDIUM.value)
    type = WordField(Dataset.Type.values, required=False)
    served = serializers.BooleanField(default=False)
    value = ColumnField(required=False)
    tolerance = serializers.FloatField(required=False, min_value=0)
    period = ColumnField(required=False)
    ignore = ColumnsField(default=list, max_length=limits.COLUMNS_PER_STAGE)
    owner = NameField(default="", allow_blank=True)
    rows_failed = CountField(required=False)
    contract_version = NameField(default="", allow_blank=True)
    corrects = NameField(default="", allow_blank=True)
    code_version = NameField(default="", allow_blank=True)
    part_of = NameField(default="", allow_blank=True)
    derivation = DerivationFields(many=True, default=list)
    picked_by = PickerFields(many=True, default=list)
    sql = CodeField()
    roster = NameField(default="", allow_blank=True)
    controls = ControlFields(many=True, default=list, max_length=limits.CONTROLS_PER_STAGE)  # type: ignore[call-arg]

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        for needed, by in (("value", "total"), ("period", "period")):
            if needed not in attrs and any(by in control for control in attrs["controls"]):
                raise serializers.ValidationError(
                    {"controls": f'A "{by}" needs a "{needed}" column.'}
                )
        if not math.isfinite(attrs.get("tolerance", 0)):
            raise serializers.ValidationError({"tolerance": "It must be a finite number."})
        if "tolerance" in attrs and "value" not in attrs:
            raise serializers.ValidationError({"tolerance": 'It needs a "value" column.'})
        if attrs.get("value") in attrs["ignore"]:
            raise serializers.ValidationError({"ignore": 'The "value" column must be compared.'})
        return attrs


class RunFields(SpellingFields, ReportFields):
    format = serializers.IntegerField()
    namespace = AddressField()
    pipeline = NameField()
    run = NameField()
    started_at = InstantField(required=False)
    finished_at = InstantField()
    healthy = serializers.BooleanField(default=False)
    interval = IntervalFields(required=False)
    code_version = NameField(default="", allow_blank=True)
    parameters = ParametersField(default=dict)
    ran_by = NameField(default="", allow_blank=True)
    log_url = WebAddressField(default="")
    exceptions = FileField(required=False)
    stages = StageFields(many=True, allow_empty=False, max_length=limits.STAGES_PER_RUN)  # type: ignore[call-arg]

    def validate_format(self, number: int) -> int:
        if number != FORMAT:
            raise serializers.ValidationError(f"This release reads format {FORMAT}, not {number}.")
        return number

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs.get("started_at", attrs["finished_at"]) > attrs["finished_at"]:
            raise serializers.ValidationError({"started_at": "It is later than finished_at."})
        told = [name for name in (*REPORT_FIELDS, "exceptions") if attrs.get(name)]
        if {*told} - {"kind"} and attrs.get("kind") not in (Run.Kind.BACKFILL, Run.Kind.MIGRATION):
            raise serializers.ValidationError(
                {told[-1]: 'It needs a "kind": backfill or migration.'}
            )
        return attrs
