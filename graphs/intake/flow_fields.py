"""The shape of a manual flow: the same in a request and in CSV."""

from datetime import date
from typing import Any

from rest_framework import serializers

from graphs.analysis.names import Name
from graphs.intake.specs.fields import Trimmed, word
from graphs.models import ManualFlow
from lineage_core.api.serializers import NameField, TextField

_YEARS = range(2000, 2200)


class FlowEnd(serializers.Serializer[Any]):
    namespace = Trimmed()
    dataset = Trimmed(help_text="One that is not known yet is made.")

    def to_internal_value(self, data: Any) -> Name:
        return Name(*super().to_internal_value(data).values())


class FlowReview(serializers.Serializer[Any]):
    review_on = serializers.DateField(required=False, help_text="By default, in 180 days.")

    def to_internal_value(self, data: Any) -> Any:
        """A blank is as good as a field left out, but for a note: that it empties."""
        if isinstance(data, dict):
            data = {k: v for k, v in data.items() if v is not None and (v != "" or k == "note")}
            data |= {"kind": word(data["kind"])} if isinstance(data.get("kind"), str) else {}
        return super().to_internal_value(data)

    def validate_review_on(self, day: date) -> date:
        if day.year not in _YEARS:
            raise serializers.ValidationError(f"The year {day.year} must be a slip.")
        return day


class FlowRequest(FlowReview):
    source = FlowEnd()  # type: ignore[assignment]
    target = FlowEnd()
    owner = NameField(help_text="A team's name. One that is not known yet is made.")
    note = TextField(required=False, allow_blank=True, help_text="How to do it again.")
    kind = serializers.ChoiceField(
        ManualFlow.Kind.values,
        required=False,
        error_messages={"invalid_choice": f"It must be one of: {', '.join(ManualFlow.Kind)}."},
    )

    def validate(self, given: dict[str, Any]) -> dict[str, Any]:
        if "source" in given and given["source"] == given.get("target"):
            raise serializers.ValidationError("A flow's source and target must differ.")
        return given


class NewFlow(FlowRequest):
    overwrite = serializers.BooleanField(default=True, help_text="False: refuse one that is known.")


class FlowChange(FlowRequest):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for field in self.fields.values():  # `partial` would let half a name through.
            field.required = False
