import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def uncollected() -> Iterator[None]:
    """For a few seconds' work that keeps all that it makes, so that collecting would free nothing.

    It holds for every thread. Only cycles wait: all else is freed as usual.
    """
    if not gc.isenabled():  # Whoever switched it off may switch it on at any moment.
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
