"""Datasets named as `dbt-ol` names them, since those are the names that get paused."""

from collections.abc import Mapping

from backtrail._dbt.project import Node
from backtrail._errors import BacktrailError
from backtrail._text import plain

FIELDS = (
    "type",
    "account",
    "account_id",
    "host",
    "method",
    "path",
    "port",
    "region",
    "region_name",
    "role_arn",
    "server",
    "software_host",
)
NAMESPACES = {
    "athena": "awsathena://athena.{region_name}.amazonaws.com",
    "bigquery": "bigquery",
    "clickhouse": "clickhouse://{host}:{port}",
    "databricks": "databricks://{host}",
    "dremio": "dremio://{software_host}:{port}",
    "duckdb": "duckdb://{path}",
    "fabric": "fabric-warehouse://{server}{optional_port}",
    "glue": "arn:aws:glue:{region}:{account_id}",
    "postgres": "postgres://{host}:{port}",
    "presto": "presto://{host}:{port}",
    "redshift": "redshift://{host}:{port}",
    "snowflake": "snowflake://{account}",
    "spark": "spark://{host}:{port}",
    "sqlserver": "mssql://{server}:{port}",
    "trino": "trino://{host}:{port}",
    "watsonx_presto": "presto://{host}:{port}",
}
SPARK_PORTS = {"http": "443", "odbc": "443", "thrift": "10001"}


def namespace(target: Mapping[str, str]) -> str:
    kind = target.get("type", "").lower()
    if kind not in NAMESPACES:
        raise BacktrailError(f"No namespace is known for `{plain(kind)}`. Give --namespace.")
    fields = {**target, "optional_port": f":{target['port']}" if "port" in target else ""}
    if kind == "snowflake" and "account" in target:
        fields["account"] = _snowflake_account(target["account"])
    if kind == "spark" and target.get("method") in SPARK_PORTS:
        fields.setdefault("port", SPARK_PORTS[target["method"]])
    if kind == "glue" and target.get("role_arn", "").count(":") > 4:
        fields.setdefault("account_id", target["role_arn"].split(":")[4])
    try:
        return NAMESPACES[kind].format_map(fields)
    except KeyError as missing:
        raise BacktrailError(f"The dbt target has no {missing}. Give --namespace.") from None


def _snowflake_account(account: str) -> str:
    """`organisation-account` stands alone; a locator is completed with Snowflake's defaults."""
    first, *place = account.split(".")
    if "-" in first:
        return first
    return ".".join([first, *place, *["us-west-1", "aws"][len(place) :]])


def datasets(node: Node) -> list[str]:
    """`dbt-ol` calls a source by its name in dbt, and the job that loads it by its table's."""
    is_source = node["resource_type"] == "source"
    tables = [node["name"], node["identifier"]] if is_source else [node["alias"]]
    place = [part for part in (node["database"], node["schema"]) if part]
    return [".".join([*place, table]) for table in dict.fromkeys(tables)]
