import tempfile
from collections.abc import Callable

from tests.support import servers


def on_both_databases(measure: Callable[[servers.Site], dict[str, str]]) -> None:
    """Measures a new installation of each kind, and prints a Markdown table."""
    columns = {}
    for database in ("SQLite", "PostgreSQL"):
        with tempfile.TemporaryDirectory() as home, servers.Site(home) as site:
            if database == "PostgreSQL":
                create = site.enter_context(servers.postgres(servers.free_port(), durable=True))
                redis_url = site.enter_context(servers.redis())
                site.env |= {"DATABASE_URL": create(), "REDIS_URL": redis_url}
            columns[database] = measure(site.serve())
    print("| |", " | ".join(columns), "|\n|---|---|---|")
    for name in columns["SQLite"]:
        print(f"| {name} |", " | ".join(figures[name] for figures in columns.values()), "|")
