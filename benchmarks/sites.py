import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tests.support import servers


@contextmanager
def new_site(database: str = "PostgreSQL") -> Iterator[servers.Site]:
    """Not yet serving. On PostgreSQL it has a server of its own, with `fsync` on, and Redis."""
    with tempfile.TemporaryDirectory() as home, servers.Site(home) as site:
        if database == "PostgreSQL":
            create = site.enter_context(servers.postgres(servers.free_port(), durable=True))
            redis_url = site.enter_context(servers.redis())
            site.env |= {"DATABASE_URL": create(), "REDIS_URL": redis_url}
        yield site


def on_both_databases(measure: Callable[[servers.Site], dict[str, str]]) -> None:
    """Measures a new installation of each kind, and prints a Markdown table."""
    columns = {}
    for database in ("SQLite", "PostgreSQL"):
        with new_site(database) as site:
            columns[database] = measure(site.serve())
    print("| |", " | ".join(columns), "|\n|---|---|---|")
    for name in columns["SQLite"]:
        print(f"| {name} |", " | ".join(figures[name] for figures in columns.values()), "|")
