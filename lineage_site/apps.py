from importlib import import_module

from django.apps import AppConfig
from django.db import connection
from django.db.backends.signals import connection_created
from django.utils.module_loading import autodiscover_modules

from lineage_core.planner import never_compile


class SiteConfig(AppConfig):
    name = "lineage_site"

    def ready(self) -> None:
        connection_created.connect(never_compile)
        import_module("lineage_site.celery")
        if connection.vendor == "postgresql":  # Others need not wait for psycopg to be imported.
            import_module("lineage_site.timestamps")
        autodiscover_modules("tasks")
