"""The web server."""

import gc
import signal
import sys
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver
from waitress.server import BaseWSGIServer, create_server

from lineage_core import limits
from lineage_core.errors import BacktrailError
from lineage_core.rates import VITAL_PATHS
from lineage_site.celery import start_embedded_worker
from lineage_site.connections import Channel, Lanes
from lineage_site.protection import is_loopback

_OBJECTS_PER_COLLECTION = 20_000  # With more, one collection holds a request up for too long.
# Events are stored one transaction at a time, so more threads would only vie with the gate's.
_THREADS_APART = {VITAL_PATHS: 4, ("/api/v1/lineage",): 2, ("/api/v1/lineage/batch",): 2}
_SWITCH_SECONDS = 0.000_5  # After each query, the gate waits this long for a thread that computes.
# waitress speaks no TLS, so an https address means a proxy. Only the last hop's word is taken.
_BEHIND_A_PROXY: dict[str, Any] = {
    "url_scheme": "https",
    "trusted_proxy": "*",
    "trusted_proxy_headers": "x-forwarded-for",
}


def serve(*, host: str, port: int, announce: Callable[[str], None]) -> None:
    """Serve until interrupted. `announce` is given the address once it takes connections."""
    if not 0 <= port <= 65_535:
        raise BacktrailError(f"A port is a number from 0 to 65535, not {port}.")
    if settings.DEBUG and not is_loopback(host):
        raise BacktrailError(f"BACKTRAIL_DEBUG shows secrets, so it is not served on {host}.")
    everywhere = host in ("0.0.0.0", "::")
    name = "127.0.0.1" if everywhere else f"[{host}]" if ":" in host else host
    settings.ALLOWED_HOSTS.append(name)
    try:
        server = _listening(host, port)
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
    sys.setswitchinterval(_SWITCH_SECONDS)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    announce(settings.PUBLIC_URL or settings.LOCAL_URL)
    server.run()


def _listening(host: str, port: int) -> Any:
    sockets: dict[int, Any] = {}
    server = create_server(
        get_wsgi_application(),
        sockets,
        _dispatcher=Lanes(threads=8, apart=_THREADS_APART),
        host=host,
        port=port,
        ident="backtrail",
        asyncore_use_poll=True,
        outbuf_overflow=sys.maxsize,  # An answer is in memory already, and must need no disk.
        max_request_header_size=limits.HEADER_BYTES,
        # Above our own limits, which `Channel` keeps.
        max_request_body_size=2 * limits.UPLOAD_BYTES,
        connection_limit=2 * limits.CONNECTIONS,
        **(_BEHIND_A_PROXY if settings.PUBLIC_URL.startswith("https:") else {}),
    )
    for listener in sockets.values():
        if isinstance(listener, BaseWSGIServer):
            listener.channel_class = Channel
    return server


def collect_less_often() -> None:
    """A walk makes many small objects, and collecting among them took a quarter of its time."""
    gc.freeze()
    gc.set_threshold(_OBJECTS_PER_COLLECTION, 1, 1)
