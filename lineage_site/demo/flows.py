"""What people copy by hand in the demo, and a log that shows who else does."""

import json
from datetime import date, timedelta

from graphs.analysis.names import Name
from graphs.intake.read_logs import compare_file
from graphs.services.flows import flow_register
from lineage_site.demo import estate

_ACTOR = "demo"
_BOARD_PACK = Name("drive://finance", "Board pack.xlsx")
# Each reads its table once in so many days.
_READERS = [
    ("PRICED_USAGE", "FINANCE.FX_RATES", 1),
    ("SVC_TABLEAU", "FINANCE.RECEIVABLES", 1),
    ("SVC_TABLEAU", "FINANCE.INVOICES", 1),
    ("SVC_AUDIT_EXTRACT", "FINANCE.INVOICES", 7),
    ("MARKETING_ANALYST", "RAW.CUSTOMERS", 3),
    ("MARKETING_ANALYST", "SCRATCH.CAMPAIGN_LIST", 3),
]


def register_manual_flows(last_day: date) -> None:
    flow_register(
        source=estate.table("finance.revenue_by_region"),
        target=_BOARD_PACK,
        owner="treasury",
        note="Paste the regions into the Revenue tab, then mail the pack to the board's secretary.",
        actor=_ACTOR,
    )
    flow_register(
        source=estate.table("raw.customers"),
        target=Name("jupyter://research", "segments.ipynb"),
        kind="notebook",
        owner="data-science",
        note="It keeps a copy of the customers beside itself. Run all cells.",
        review_on=last_day - timedelta(days=40),
        actor=_ACTOR,
    )
    compare_file("access_history.jsonl", _access_history(last_day).encode(), actor=_ACTOR)


def _access_history(last_day: date) -> str:
    """As Snowflake exports it."""
    lines = (
        {
            "QUERY_START_TIME": f"{last_day - timedelta(days=ago)} 07:{5 * place:02}:00.000 +0000",
            "USER_NAME": reader,
            "DIRECT_OBJECTS_ACCESSED": [{"objectDomain": "Table", "objectName": f"DW.{table}"}],
        }
        for place, (reader, table, every) in enumerate(_READERS)
        for ago in range(0, estate.DAYS, every)
    )
    return "\n".join(map(json.dumps, lines))
