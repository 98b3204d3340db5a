"""The real settings, pointed at a home and a database of the tests' own."""

import atexit
import os
import shutil
import tempfile

from tests.support.servers import free_port

for _name in ("DATABASE_URL", "REDIS_URL", "BACKTRAIL_URL", "BACKTRAIL_DEBUG"):
    os.environ.pop(_name, None)
os.environ["BACKTRAIL_HOME"] = _home = tempfile.mkdtemp(prefix="backtrail-tests-")
atexit.register(shutil.rmtree, _home, ignore_errors=True)
os.environ.setdefault("POLARS_MAX_THREADS", "1")  # On small frames, more only take turns.

ON_POSTGRES = os.environ.get("BACKTRAIL_TEST_DATABASE") == "postgres"
POSTGRES_PORT = free_port()
if ON_POSTGRES:
    os.environ["DATABASE_URL"] = f"postgresql://backtrail@127.0.0.1:{POSTGRES_PORT}/postgres"

from lineage_site.settings import *  # noqa: E402, F403

if not ON_POSTGRES:  # A file, as in use: threads and locks behave differently in memory.
    DATABASES["default"]["TEST"] = {"NAME": f"{_home}/tests.sqlite3"}  # noqa: F405
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"  # noqa: F405
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
