from typing import Any

from rest_framework import serializers

from graphs.models import ManualFlow, ReadLog
from graphs.selectors.read_logs import State
from graphs.serializers.common import NamedDataset, Search
from graphs.serializers.specs import FileQuery, SpecReceipt
from lineage_core.api.serializers import LinkField, LongNameField, NameField


class FlowQuery(Search):
    past_review = serializers.BooleanField(default=False)


class FlowSerializer(serializers.Serializer[ManualFlow]):
    id = serializers.IntegerField()
    url = LinkField()
    source = NamedDataset()  # type: ignore[assignment]
    target = NamedDataset()
    kind = serializers.ChoiceField(ManualFlow.Kind.values)
    owner = serializers.CharField()
    note = serializers.CharField()
    review_on = serializers.DateField()
    past_review = serializers.BooleanField(source="is_past_review")


class FlowReceipt(SpecReceipt):
    replaced = None  # type: ignore[assignment]


class ReadLogQuery(FileQuery):
    namespace = LongNameField(
        default="", allow_blank=True, help_text="By default, the one that holds its tables."
    )
    reader_column = NameField(default="", allow_blank=True)
    table_column = NameField(default="", allow_blank=True)
    time_column = NameField(default="", allow_blank=True)


class ReadLogSerializer(serializers.Serializer[ReadLog]):
    name = serializers.CharField()
    namespace = serializers.CharField()
    compared_at = serializers.DateTimeField()
    reads = serializers.IntegerField()
    first_read_at = serializers.DateTimeField()
    last_read_at = serializers.DateTimeField()


class ReadLogReceipt(serializers.Serializer[Any]):
    summary = serializers.CharField()
    logs = ReadLogSerializer(many=True, help_text="One for each namespace.")
    readers = serializers.DictField(
        source="readers.counts",
        child=serializers.IntegerField(),
        help_text="The log's pairs of reader and table, counted by state.",
    )
    lines_without_table = serializers.IntegerField()


class ReaderQuery(Search):
    state = serializers.ChoiceField([state.value for state in State], default="", allow_blank=True)


class ReaderSerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField(source="logged.pk")
    reader = serializers.CharField(source="logged.reader")
    namespace = serializers.CharField(source="logged.namespace")
    table = serializers.CharField(source="logged.table", help_text="As the log names it.")
    datasets = NamedDataset(many=True, help_text="Those that the name may mean.")
    state = serializers.ChoiceField([state.value for state in State])
    reads = serializers.IntegerField(source="logged.reads")
    first_read_at = serializers.DateTimeField(source="logged.first_read_at")
    last_read_at = serializers.DateTimeField(source="logged.last_read_at")
    flow = serializers.IntegerField(source="logged.flow_id", allow_null=True)


class ReaderDismissal(serializers.Serializer[Any]):
    dismissed = serializers.BooleanField(default=True, help_text="False takes it back.")
    everywhere = serializers.BooleanField(
        default=False, help_text="Whatever it reads in this namespace, now or later."
    )
