"""`backtrail` and `manage.py`: Django's command line, with our commands in front."""

import io
import os
import sys
from importlib.metadata import version

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line

from lineage_site import environment

USAGE = """\
usage: backtrail COMMAND [--help]

  demo     Load the demo into a home of its own, serve it, and print a link that signs in
  serve    Run the web server, and the worker too unless REDIS_URL is set
  worker   Run a Celery worker on Redis
  user     Add a person or change their role, and print a link that signs them in
  token    Print a new API token
  import   Record run folders, their zips, or files of OpenLineage events
  rebuild  Fold all stored events into the record again
  trace    Ask why a row is off

Django's own commands work too: `backtrail help` lists them."""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # A name may not fit the terminal's encoding.
        sys.stdout.reconfigure(errors="backslashreplace")
    command = sys.argv[1] if sys.argv[1:] else "--help"
    if command in ("--help", "-h"):
        print(USAGE)
        return
    if command == "--version":
        print(version("backtrail"))
        return
    os.environ["DJANGO_SETTINGS_MODULE"] = "lineage_site.settings"
    try:
        if command == "demo":
            _keep_clear_of_real_data()
        _ = settings.HOME  # Loads the settings, so that a malformed variable is one plain line.
    except ImproperlyConfigured as error:
        sys.exit(f"Error: {error}")
    execute_from_command_line()


def _keep_clear_of_real_data() -> None:
    os.environ["BACKTRAIL_HOME"] = str(environment.home() / "demo")
    for name in ("DATABASE_URL", "REDIS_URL", "BACKTRAIL_URL", "BACKTRAIL_SECRET_KEY"):
        os.environ.pop(name, None)
