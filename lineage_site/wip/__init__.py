import importlib, pkgutil, traceback


def patterns():
    for each in pkgutil.iter_modules(__path__):
        try:
            yield from importlib.import_module(f"{__name__}.{each.name}").urlpatterns
        except Exception:
            traceback.print_exc()
