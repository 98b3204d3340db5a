from typing import Any

from rest_framework import serializers
from rest_framework.fields import get_attribute

from triage.selectors.quotes import IncidentVeil


class Quoting(serializers.CharField):
    """Text of an incident, which may quote cells. `incident` is the path to that one's id."""

    def __init__(self, incident: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._incident = incident.split(".")

    def get_attribute(self, instance: Any) -> str:
        veil, text = IncidentVeil.of(self.context.get("request")), super().get_attribute(instance)
        return veil.text(get_attribute(instance, self._incident), text or "")
