from importlib import import_module

from django.apps import AppConfig
from django.utils.module_loading import autodiscover_modules


class SiteConfig(AppConfig):
    name = "lineage_site"

    def ready(self) -> None:
        import_module("lineage_site.celery")
        autodiscover_modules("tasks")
