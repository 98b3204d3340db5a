"""A real OpenID Connect provider on loopback, which a test can watch and break."""

import logging
import threading
from contextlib import contextmanager

import flask
import httpx
import oidc_provider_mock
from werkzeug.serving import make_server


class Provider:
    def __init__(self):
        self.app = oidc_provider_mock.app(require_client_registration=True)
        self.forms, self.faults = {}, {}
        self.app.before_request(self._intercept)

    def _intercept(self):
        self.forms[flask.request.path] = flask.request.form.to_dict()
        fault = self.faults.get(flask.request.path)
        return fault() if fault else None

    def register(self, site):
        """The variables that sign a site on through it."""
        asked = {"redirect_uris": [f"{site}/sign-on/callback"]}
        client = self.http.post("/oauth2/clients", json=asked).json()
        return {
            "BACKTRAIL_OIDC_ISSUER": self.url,
            "BACKTRAIL_OIDC_CLIENT_ID": client["client_id"],
            "BACKTRAIL_OIDC_CLIENT_SECRET": client["client_secret"],
        }

    def knows(self, subject, **claims):
        self.http.put(f"/users/{subject}", json=claims).raise_for_status()


@contextmanager
def running_provider():
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    provider = Provider()
    server = make_server("127.0.0.1", 0, provider.app, threaded=True)
    provider.url = f"http://localhost:{server.server_port}"
    threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
    try:
        with httpx.Client(base_url=provider.url, trust_env=False) as provider.http:
            yield provider
    finally:
        server.shutdown()
        server.server_close()
