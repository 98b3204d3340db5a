"""Refuses settings that would leave the site open."""

import stat
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured

_KEY_LENGTH = 32
_OTHERS = stat.S_IRWXG | stat.S_IRWXO


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def strong(key: str) -> str:
    if len(key) < _KEY_LENGTH or len(set(key)) < 8 or key.startswith("django-insecure-"):
        raise ImproperlyConfigured(
            "The secret key (BACKTRAIL_SECRET_KEY, or the file secret_key in the home) needs at "
            f"least {_KEY_LENGTH} random characters. `openssl rand -hex 32` makes one."
        )
    return key


def keep_private(home: Path) -> Path:
    """Take others' rights from our files, which a copy may have given them.

    The folder itself is only ours to change while it is empty.
    """
    with suppress(OSError):
        held = list(home.iterdir())
        ours = [p for p in held if p.name.startswith(("secret_key", "backtrail.sqlite3"))]
        for path in ours if held else [home]:
            with suppress(OSError):  # SQLite's side files come and go.
                if (mode := path.stat().st_mode) & _OTHERS:
                    path.chmod(mode & ~_OTHERS)
    return home
