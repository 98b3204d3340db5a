from typing import Any

from rest_framework import serializers

from graphs.serializers.common import OrNull
from graphs.serializers.flows import FlowSerializer
from graphs.serializers.gaps import GapSerializer
from lineage_core.api.serializers import LinkField, TextField
from triage.selectors.replay import Instruction
from triage.serializers.incidents import Reason


class Tick(Reason):
    done = serializers.BooleanField(default=True)


class TemplateSerializer(serializers.Serializer[Any]):
    template = TextField(allow_blank=True)


class Covered(serializers.Serializer[Any]):
    start = serializers.DateTimeField(source="interval_start")
    end = serializers.DateTimeField(source="interval_end")


class StepSerializer(serializers.Serializer[Instruction]):
    id = serializers.UUIDField(source="step.pk")
    namespace = serializers.CharField(source="step.namespace")
    job = serializers.CharField(source="step.job", allow_null=True)
    interval = Covered(source="covering", allow_null=True)
    dataset = serializers.CharField(source="step.dataset", help_text="One that it writes.")
    done = serializers.BooleanField(source="step.done")
    ticked_by = OrNull(source="step.ticked_by")
    command = serializers.CharField(allow_null=True)
    problem = OrNull()
    flows = FlowSerializer(many=True, help_text="The manual flows to do again.")
    broken_run_id = serializers.CharField(source="step.broken.uid", allow_null=True)
    repaired_run_id = serializers.CharField(source="step.repaired.uid", allow_null=True)
    compare_url = LinkField(source="compare_path", allow_null=True)


class PlanSerializer(serializers.Serializer[Any]):
    steps = StepSerializer(many=True)
    gaps = GapSerializer(many=True)

    def get_fields(self) -> dict[str, serializers.Field[Any, Any, Any, Any]]:
        replay_pass = serializers.CharField(allow_null=True, help_text="Given to responders only.")
        return super().get_fields() | {"pass": replay_pass}
