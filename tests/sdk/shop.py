"""A dbt project full of names that collide, and a way to build it through the wrapper."""

import json
import subprocess
import sys

from tests.support.servers import ROOT

NAMESPACE = "duckdb://shop.duckdb"
FILES = {
    "dbt_project.yml": """
name: shop
version: "1.0.0"
profile: shop
on-run-start: ["create table if not exists main.raw_fx as select 1 as id"]
""",
    "profiles.yml": """
shop:
  target: dev
  outputs:
    dev: {type: duckdb, path: "{{ env_var('SHOP_FILE', 'shop.duckdb') }}"}
    prod: {type: duckdb, path: ./prod.duckdb}
""",
    "packages.yml": "packages: [{local: vendor}]",
    "vendor/dbt_project.yml": '{name: vendor, version: "1.0.0"}',
    "vendor/models/orders.sql": "{{ config(alias='vendor_orders') }} select 1 as id",
    "selectors.yml": """
selectors:
  - name: nightly
    default: "{{ env_var('SHOP_NIGHTLY', 'False') | as_bool }}"
    definition:
      union: [{method: package, value: shop}, {exclude: [{method: tag, value: slow}]}]
""",
    "seeds/rates.csv": "id\n1\n",
    "models/orders.sql": "select id from {{ ref('rates') }}",
    "models/orders/refunds.sql": "select 1 as id",
    "models/odd, folder/glue.sql": (
        "{{ config(materialized='ephemeral') }} select id from {{ ref('shop', 'orders') }}"
    ),
    "models/odd, folder/revenue.sql": "select id from {{ ref('glue') }}",
    "models/odd, folder/stock.sql": "{{ config(alias=var('stock', 'stock')) }} select 1 as id",
    "models/prices_v1.sql": "select 1 as id",
    "models/prices_v2.sql": "select id from {{ ref('refunds') }}",
    "models/fx.sql": "{{ config(tags=['slow']) }} select id from {{ source('feed', 'currency') }}",
    "snapshots/history.sql": """
{% snapshot history %}
{{ config(unique_key='id', strategy='check', check_cols='all') }}
select id from {{ ref('revenue') }}
{% endsnapshot %}
""",
    "models/schema.yml": """
sources:
  - {name: feed, schema: main, tables: [{name: currency, identifier: raw_fx}]}
models:
  - {name: prices, latest_version: 2, versions: [{v: 1}, {v: 2}]}
  - {name: revenue, columns: [{name: id, data_tests: [unique]}]}
  - {name: refunds, columns: [{name: id, data_tests: [unique]}]}
unit_tests:
  - name: copies
    model: prices
    versions: {include: [2]}
    given: [{input: "ref('refunds')", rows: [{id: 5}]}]
    expect: {rows: [{id: 5}]}
""",
}
EVERYTHING = {
    *("rates", "orders", "revenue", "history", "unique_revenue_id", "vendor.orders"),
    *("refunds", "unique_refunds_id", "prices.v1", "prices.v2", "copies", "stock", "fx"),
}
AFTER_ORDERS = {"orders", "revenue", "history", "unique_revenue_id"}


def write(folder):
    for name, text in FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def wrap(folder, *words, status=0, cwd=None):
    """Returns the nodes that dbt ran, or None if it did not run, and what the wrapper said."""
    results = folder / "target/run_results.json"
    results.unlink(missing_ok=True)
    command = [sys.executable, ROOT / "manage.py", "dbt", *words]
    done = subprocess.run(command, cwd=cwd or folder, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    if not results.exists():
        return None, done.stderr
    ran = [result["unique_id"] for result in json.loads(results.read_text())["results"]]
    return {_short(key) for key in ran if not key.startswith("operation.")}, done.stderr


def _short(key):
    kind, package, *name = key.split(".")
    if kind == "test":
        return name[0]
    if kind == "unit_test":
        return name[-1].removesuffix("_v2")
    return ".".join(name if package == "shop" else [package, *name])
