"""Reads the environment for the settings, and refuses what is malformed."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dj_database_url
from django.core.exceptions import ImproperlyConfigured
from platformdirs import user_data_path


def home() -> Path:
    chosen = os.environ.get("BACKTRAIL_HOME")
    path = Path(chosen).expanduser().resolve() if chosen else user_data_path("backtrail")
    try:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ImproperlyConfigured(
            f"BACKTRAIL_HOME: cannot use {path}: {error.strerror}."
        ) from None
    return path


def flag(name: str) -> bool:
    value = os.environ.get(name, "").lower()
    if value not in ("", "0", "false", "1", "true"):
        raise ImproperlyConfigured(f"{name} must be true or false, not {value!r}.")
    return value in ("1", "true")


def choice(name: str, *choices: str, default: str) -> str:
    value = os.environ.get(name, "").lower() or default
    if value not in choices:
        raise ImproperlyConfigured(f"{name} must be one of {', '.join(choices)}, not {value!r}.")
    return value


def url(name: str, *schemes: str) -> str:
    """The URL in a variable, or "". Messages leave it out, since it may hold a password."""
    value = os.environ.get(name, "").strip()
    try:
        parts = urlsplit(value)
        _ = parts.port
    except ValueError:
        raise ImproperlyConfigured(f"{name} has a malformed host or port.") from None
    if value and parts.scheme not in schemes:
        raise ImproperlyConfigured(f"{name} must start with {schemes[0]}://.")
    return value


def database(home: Path) -> dict[str, Any]:
    if address := url("DATABASE_URL", "postgresql", "postgres"):
        # A cursor on the server takes four round trips, and a walk makes many small queries.
        config = dj_database_url.parse(
            address, conn_max_age=60, conn_health_checks=True, disable_server_side_cursors=True
        )
        return {**config, "OPTIONS": {"connect_timeout": 5, **(config.get("OPTIONS") or {})}}
    return {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": home / "backtrail.sqlite3",
        "CONN_MAX_AGE": None,
        # Writers queue for the one lock instead of failing, and readers never wait for them.
        "OPTIONS": {
            # Without secure_delete, erased cells and past uploads would linger in free pages.
            "init_command": (
                "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON"
            ),
            "transaction_mode": "IMMEDIATE",
            "timeout": 30,
        },
    }


def secret_key(home: Path) -> str:
    if chosen := os.environ.get("BACKTRAIL_SECRET_KEY"):
        return chosen
    path = home / "secret_key"
    if not path.exists():
        # Linking a finished file means that processes which start together agree on one key.
        with tempfile.NamedTemporaryFile("w", dir=home) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            os.link(draft.name, path)
    return path.read_text()
