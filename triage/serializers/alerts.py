"""Alerts from monitors: ours, or a batch as Alertmanager and Grafana send it."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from rest_framework import serializers

from graphs.intake.loose import Loose
from lineage_core import limits
from lineage_core.api.serializers import InstantField, LongNameField, TextField
from lineage_core.errors import TooLarge
from triage.serializers.incidents import YEARS, SkipsBlanks

_SEVERITIES = {"info": "low", "warning": "medium", "error": "high", "page": "critical"}


class AlertSerializer(SkipsBlanks):
    title = TextField()
    dataset = LongNameField()
    namespace = LongNameField(default="", help_text="Needed if several hold that name.")
    version = LongNameField(default="", help_text="Left out: the newest when it fired.")
    at = InstantField(default=None, help_text="When it fired.")
    severity = serializers.CharField(default="")
    key = LongNameField(default="", help_text="The same whenever it repeats. Default: its title.")
    note = TextField(default="")

    def validate_at(self, at: datetime | None) -> datetime | None:
        """Go writes the year 1 for a time that was never set."""
        return at if at and at.year in YEARS else None

    def validate_severity(self, word: str) -> str:
        """An alert is not refused for its severity: a word that is unknown means the default."""
        word = _SEVERITIES.get(word.lower(), word.lower())
        return word if word in _SEVERITIES.values() else ""


class AlertOutcome(serializers.Serializer[Any]):
    id = serializers.IntegerField(allow_null=True, help_text="Of the incident.")
    joined = serializers.BooleanField(default=False)
    error = serializers.DictField(allow_null=True, default=None)


class AlertOutcomes(serializers.Serializer[Any]):
    results = AlertOutcome(many=True)


def firing(alerts: list[Any]) -> Iterator[dict[str, str]]:
    if len(alerts) > limits.ALERTS_PER_REQUEST:
        raise TooLarge(f"A request may hold {limits.ALERTS_PER_REQUEST:,} alerts.")
    for alert in (each for each in map(Loose, alerts) if each["status"].text != "resolved"):
        labels, notes = alert["labels"], alert["annotations"]
        yield {
            "title": notes["summary"].text or labels["alertname"].text,
            "dataset": labels["dataset"].text,
            # A label called namespace is most often that of Kubernetes.
            "namespace": labels["dataset_namespace"].text,
            "version": labels["dataset_version"].text,
            "at": alert["startsAt"].text,
            "severity": labels["severity"].text,
            "key": alert["fingerprint"].text,
            "note": f"{notes['description'].text} {alert['generatorURL'].url}".strip(),
        }
