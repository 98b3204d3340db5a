import sys
import time
from typing import Any

from django.core.management import BaseCommand
from django.db import InterfaceError, OperationalError

from lineage_core.errors import BacktrailError
from lineage_core.outages import first_line, outage_in
from lineage_core.progress import Progress
from lineage_core.wording import printable
from lineage_site.database import ensure_migrated

ACTOR = "command line"
_QUIET_SECONDS = 2


class Command(BaseCommand):
    """Makes sure of the database first, and reports a failure as one plain line."""

    migrates = True
    requires_system_checks = []
    suppressed_base_arguments = {
        "--force-color",
        "--no-color",
        "--pythonpath",
        "--settings",
        "--traceback",
        "--verbosity",
        "--version",
    }

    def execute(self, *args: Any, **options: Any) -> None:
        try:
            if self.migrates:
                ensure_migrated()
            super().execute(*args, **options)
        except BacktrailError as error:
            sys.exit(f"Error: {printable(error.message)}")
        except (OperationalError, InterfaceError) as error:
            sys.exit(f"Error: the database cannot be used: {first_line(error)}")
        except OSError as error:
            if outage := outage_in(error):
                sys.exit(f"Error: {outage.message}")
            raise
        except KeyboardInterrupt:
            sys.exit(130)

    def say(self, text: str) -> None:
        """Names and keys are users' text, which must not steer a terminal."""
        self.stdout.write(printable(text))
        self.stdout.flush()

    def progress(self) -> Progress:
        """On standard error, and only for work that takes a while."""
        last = time.monotonic()

        def show(step: str, fraction: float) -> None:
            nonlocal last
            if time.monotonic() - last > _QUIET_SECONDS:
                last = time.monotonic()
                self.stderr.write(f"{fraction:4.0%} {printable(step)}", style_func=str)

        return show
