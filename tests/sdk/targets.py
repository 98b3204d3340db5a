"""dbt targets and their namespaces. `make tools-check` holds these against `dbt-ol` itself."""

AT = {"host": "h", "port": "1"}
ROLE = "arn:aws:iam::123:role/r"
TARGETS = [
    ({"type": "duckdb", "path": "./a b.duckdb"}, "duckdb://./a b.duckdb"),
    ({"type": "postgres", **AT}, "postgres://h:1"),
    ({"type": "redshift", **AT}, "redshift://h:1"),
    ({"type": "clickhouse", **AT}, "clickhouse://h:1"),
    ({"type": "trino", **AT}, "trino://h:1"),
    ({"type": "presto", **AT}, "presto://h:1"),
    ({"type": "watsonx_presto", **AT, "port": "2"}, "presto://h:2"),
    ({"type": "databricks", **AT}, "databricks://h"),
    ({"type": "bigquery"}, "bigquery"),
    ({"type": "snowflake", "account": "org-a_b.privatelink"}, "snowflake://org-a_b"),
    ({"type": "snowflake", "account": "XY1"}, "snowflake://XY1.us-west-1.aws"),
    ({"type": "snowflake", "account": "xy1.eu-west-1"}, "snowflake://xy1.eu-west-1.aws"),
    ({"type": "snowflake", "account": "xy1.east-us-2.azure"}, "snowflake://xy1.east-us-2.azure"),
    ({"type": "sqlserver", "server": "s", "port": "1"}, "mssql://s:1"),
    ({"type": "fabric", "server": "s"}, "fabric-warehouse://s"),
    ({"type": "fabric", "server": "s", "port": "1"}, "fabric-warehouse://s:1"),
    ({"type": "dremio", "software_host": "h", "port": "1"}, "dremio://h:1"),
    ({"type": "athena", "region_name": "r"}, "awsathena://athena.r.amazonaws.com"),
    ({"type": "glue", "region": "r", "role_arn": ROLE}, "arn:aws:glue:r:123"),
    ({"type": "glue", "region": "r", "role_arn": ROLE, "account_id": "9"}, "arn:aws:glue:r:9"),
    ({"type": "spark", "method": "thrift", "host": "h"}, "spark://h:10001"),
    ({"type": "spark", "method": "odbc", "host": "h"}, "spark://h:443"),
    ({"type": "spark", "method": "http", **AT}, "spark://h:1"),
]
