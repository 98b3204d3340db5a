"""Time, size and peak memory of a backup and a restore, at a million links."""

import tempfile
from pathlib import Path

from benchmarks.rows import readings, stored, timed
from benchmarks.sites import on_both_databases
from lineage_site.demo.recording import record_run
from tests.support import servers


def measure(site: servers.Site, folder: Path) -> dict[str, str]:
    site.run("import", folder)
    file = site.home / "backup.zip"
    figures = {"Links": f"{stored(site, 'SELECT sum(link_count) FROM graphs_edge'):,}"}
    figures["Backup"] = "{:.1f} s, {:.0f} MB".format(*timed(site, "backup", file))
    figures["File"] = f"{file.stat().st_size / 1e6:.1f} MB"
    with servers.Site(site.home / "restored") as empty:
        if "DATABASE_URL" in site.env:
            create = empty.enter_context(servers.postgres(servers.free_port(), durable=True))
            empty.env["DATABASE_URL"] = create()
        figures["Restore"] = "{:.1f} s, {:.0f} MB".format(*timed(empty, "restore", file))
    return figures


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = record_run(
            readings(), Path(scratch, "run"), run="1", finished_at="2027-01-01T00:00Z"
        )
        on_both_databases(lambda site: measure(site, folder))


if __name__ == "__main__":
    main()
