"""`backtrail` and `manage.py`: Django's command line, with ours and the SDK's in front."""

import io
import os
import sys
from importlib.metadata import version
from pathlib import Path

from backtrail import _cli as sdk

USAGE = f"""\
usage: backtrail COMMAND [--help]

  demo     Load the demo into a home of its own, serve it, and print a link that signs in
  serve    Run the web server, and the worker too unless REDIS_URL is set
  worker   Run a Celery worker on Redis
  user     Add a person or change their role, and print a link that signs them in
  token    Print a new API token
  import   Record run folders, their zips, OpenLineage events, or lineage documents
  ducklake Record the history of a DuckLake's tables, with the lineage on its commits
  declare  Load mappings, contracts and metrics from YAML or CSV
  rebuild  Fold all stored events into the record again
  trace    Ask why a row is off
  audit    Verify the audit log's hash chain
  backup   Write everything to one file, from SQLite or PostgreSQL
  restore  Fill an empty database of either kind from a backup

For pipelines, which reach a server through BACKTRAIL_URL and BACKTRAIL_TOKEN:

{sdk.SUMMARY}

Django's own commands work too: `backtrail help` lists them, and `backtrail check --deploy`
looks over the settings."""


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
    if command in sdk.COMMANDS and (command != "check" or "--deploy" not in sys.argv):
        sys.exit(sdk.main())
    _run_django(command)


def _run_django(command: str) -> None:
    # Imported late: a job that only asks the gate should not wait for Django to load.
    from django.conf import settings  # noqa: PLC0415
    from django.core.exceptions import ImproperlyConfigured  # noqa: PLC0415
    from django.core.management import execute_from_command_line  # noqa: PLC0415

    from lineage_site import environment, sign_on  # noqa: PLC0415

    os.environ["DJANGO_SETTINGS_MODULE"] = "lineage_site.settings"
    try:
        if command == "demo":
            _keep_clear_of_real_data(environment.home(), *sign_on.VARIABLES)
        _ = settings.HOME  # Loads the settings, so that a malformed variable is one plain line.
    except ImproperlyConfigured as error:
        sys.exit(f"Error: {error}")
    try:
        execute_from_command_line()
    except BrokenPipeError:  # As under `| head`. Python would complain again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)


def _keep_clear_of_real_data(home: Path, *others: str) -> None:
    os.environ["BACKTRAIL_HOME"] = str(home / "demo")
    for name in ("DATABASE_URL", "REDIS_URL", "BACKTRAIL_URL", "BACKTRAIL_SECRET_KEY", *others):
        os.environ.pop(name, None)
