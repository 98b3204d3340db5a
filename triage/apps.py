from importlib import import_module

from django.apps import AppConfig


class TriageConfig(AppConfig):
    name = "triage"

    def ready(self) -> None:
        import_module("triage.receivers")
        import_module("triage.schema")
