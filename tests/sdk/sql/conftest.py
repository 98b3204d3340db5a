from contextlib import closing

import duckdb
import psycopg
import pytest

from tests.sdk.sql.database import SHOP, Database
from tests.support import servers


@pytest.fixture(scope="package")
def postgres_url():
    with servers.postgres(servers.free_port()) as create:
        yield create()


@pytest.fixture(params=["duckdb", "postgres"])
def db(request):
    """An empty database, on a connection that commits each statement."""
    if request.param == "duckdb":
        with closing(duckdb.connect(config={"threads": 1})) as connection:
            yield Database(connection)
        return
    with psycopg.connect(request.getfixturevalue("postgres_url"), autocommit=True) as connection:
        connection.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
        yield Database(connection)


@pytest.fixture
def shop(db):
    db.run(SHOP)
    db.keys = {"customers": ["id"], "orders": ["id"], "refunds": ["id"]}
    return db
