"""The web server."""

import gc
import signal
import sys
from collections.abc import Callable

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver
from waitress.server import create_server

from lineage_core import limits
from lineage_core.errors import BacktrailError
from lineage_site.celery import start_embedded_worker

_OBJECTS_PER_COLLECTION = 20_000  # With more, one collection holds a request up for too long.


def serve(*, host: str, port: int, announce: Callable[[str], None]) -> None:
    """Serve until interrupted. `announce` is given the address once it takes connections."""
    if not 0 <= port <= 65_535:
        raise BacktrailError(f"A port is a number from 0 to 65535, not {port}.")
    everywhere = host in ("0.0.0.0", "::")
    name = "127.0.0.1" if everywhere else f"[{host}]" if ":" in host else host
    settings.ALLOWED_HOSTS.append(name)
    try:
        server = create_server(
            get_wsgi_application(),
            host=host,
            port=port,
            threads=8,
            ident="backtrail",
            url_scheme="https" if settings.SESSION_COOKIE_SECURE else "http",
            # Above our own limit, so that the usual refusal is ours and names its cause.
            max_request_body_size=2 * limits.UPLOAD_BYTES,
        )
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise BacktrailError(
            f"Cannot listen on {host}:{port} ({reason}). Choose another --port."
        ) from None
    settings.LOCAL_URL = f"http://{name}:{getattr(server, 'effective_port', port)}"
    if not settings.REDIS_URL:
        start_embedded_worker()
    _ = get_resolver().url_patterns  # Or the first request would import every view.
    collect_less_often()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    announce(settings.PUBLIC_URL or settings.LOCAL_URL)
    server.run()


def collect_less_often() -> None:
    """A walk makes many small objects, and collecting among them took a quarter of its time."""
    gc.freeze()
    gc.set_threshold(_OBJECTS_PER_COLLECTION, 1, 1)
