from importlib import import_module

from django.apps import AppConfig
from django.db.backends.signals import connection_created
from django.utils.module_loading import autodiscover_modules

from lineage_site.postgres import set_up_session


class SiteConfig(AppConfig):
    name = "lineage_site"

    def ready(self) -> None:
        connection_created.connect(set_up_session)
        import_module("lineage_site.celery")
        autodiscover_modules("tasks")
