"""Prints the table of accuracy. Thresholds were tuned on odd seeds, and even ones are reported."""

import argparse
import os
import tempfile
from importlib import import_module

import django

_REPORTED = (2, 4, 6, 8)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=_REPORTED)
    parser.add_argument("--only", default="", help="Shapes whose name holds this.")
    parser.add_argument("--misses", action="store_true", help="List each wrong answer.")
    parser.add_argument("--home", help="Keeps the imported runs, for the next time.")
    parser.add_argument("--speed", action="store_true", help="Time a large run instead.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in ("DATABASE_URL", "REDIS_URL"):
            os.environ.pop(name, None)
        os.environ["BACKTRAIL_HOME"] = options.home or scratch
        os.environ["DJANGO_SETTINGS_MODULE"] = "lineage_site.settings"
        django.setup()
        import_module("lineage_site.database").ensure_migrated()
        if options.speed:
            import_module("benchmarks.history.speed").report()
        else:
            report = import_module("benchmarks.history.table").report
            report(options.seeds, options.only, options.misses)


if __name__ == "__main__":
    main()
