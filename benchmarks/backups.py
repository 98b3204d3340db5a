"""Time, size and peak memory of a backup and a restore, at ten million links."""

import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

from benchmarks.scale.pipelines import shop_orders
from benchmarks.scale.rows import LINKS
from benchmarks.scale.rows_ours import peak_megabytes
from benchmarks.sites import on_both_databases
from tests.support import servers


def timed(site: servers.Site, *arguments: str | Path) -> str:
    """The whole command, its start included."""
    start, peak = time.perf_counter(), 0.0
    command = [*site.program, *arguments]
    with subprocess.Popen(command, env=site.env, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:  # A child's ru_maxrss would start from its parent's.
            peak = max(peak, peak_megabytes(process.pid))
            time.sleep(0.02)
    assert process.returncode == 0
    return f"{time.perf_counter() - start:.1f} s, {peak:.0f} MB"


def measure(site: servers.Site, archive: Path) -> dict[str, str]:
    site.run("import", archive)
    file = site.home / "backup.zip"
    figures = {"Backup": timed(site, "backup", file), "File": f"{file.stat().st_size / 1e6:.0f} MB"}
    with servers.Site(site.home / "restored") as empty:
        if "DATABASE_URL" in site.env:
            create = empty.enter_context(servers.postgres(servers.free_port(), durable=True))
            empty.env["DATABASE_URL"] = create()
        return figures | {"Restore": timed(empty, "restore", file)}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        shop, facts = shop_orders(LINKS), {"run": "1", "finished_at": "2027-03-01T00:00Z"}
        _, healthy = next(shop.deliveries())
        archive = shop.zipped(shop.run(healthy), Path(scratch, "run.zip"), healthy=True, **facts)
        on_both_databases(partial(measure, archive=archive))
