"""The demo: a fortnight of an estate, three pipelines with rows, and an open incident."""

import hashlib
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import polars as pl
from django.utils import timezone

from graphs.intake.folders import Directory
from graphs.intake.openlineage.receive import receive
from graphs.intake.run_folder import import_folder
from graphs.intake.specs import load_files
from graphs.models import Dataset, Team
from graphs.selectors.datasets import dataset_named
from graphs.services.artifacts import artifact_register
from graphs.services.catalog import dataset_set
from graphs.services.sensitive import column_tag
from graphs.services.teams import claim_make, source_rule_make, team_save
from lineage_core.work import working_here
from lineage_site.demo import estate
from lineage_site.demo.backfills import record_backfills
from lineage_site.demo.changes import plan_unit_change
from lineage_site.demo.coverage import leave_blind_spots
from lineage_site.demo.documents import import_safety_summary
from lineage_site.demo.entities import record_orders
from lineage_site.demo.erasure import erase_two_payments
from lineage_site.demo.flows import register_manual_flows
from lineage_site.demo.fortnight import fortnight
from lineage_site.demo.incident import open_rates_incident
from lineage_site.demo.payments import record_payments
from lineage_site.demo.people import add_people_and_tokens
from lineage_site.demo.recording import record_run
from lineage_site.demo.retention import retain_rebates
from lineage_site.demo.trial import record_trial

_ACTOR = "demo"
_DECLARED = Path(__file__).with_name("declared.yaml")
_IN_JULY = pl.col("period") == "2026-07"
_LAST_RUN_ENDS = timedelta(hours=8)


def load_demo(home: Path) -> None:
    """It ends on the morning of its first loading. What people then do to it is kept."""
    loaded, chosen = home / "loaded", home / "last_day"
    if loaded.exists():
        return
    if not chosen.exists():
        chosen.write_text(f"{timezone.now() - _LAST_RUN_ENDS:%F}")
    last_day = last_day_of(home)
    with working_here():
        unusable = {"eventType": "START", "eventTime": f"{last_day}T05:00Z", "run": {"runId": "7"}}
        receive([*fortnight(last_day), unusable], sender=_ACTOR)
    with working_here():
        payments = record_payments(home / "runs" / "payments", last_day)
        trial = record_trial(home / "runs" / "trial", last_day)
        for folder in (payments, *trial, *write_meter_runs(home / "runs", last_day)):
            import_folder(Directory(folder), actor=_ACTOR)
        import_safety_summary(last_day, actor=_ACTOR)
    _curate(last_day)
    register_manual_flows(last_day)
    record_backfills(last_day)
    record_orders(last_day)
    retain_rebates(home / "runs" / "rebates", last_day)
    with working_here():
        open_rates_incident()
    plan_unit_change()
    erase_two_payments(actor=_ACTOR)
    leave_blind_spots(last_day, actor=_ACTOR)
    add_people_and_tokens(actor=_ACTOR)
    loaded.touch()


def last_day_of(home: Path) -> date:
    return date.fromisoformat((home / "last_day").read_text())


def write_meter_runs(into: Path, last_day: date) -> list[Path]:
    readings = pl.read_csv(Path(__file__).with_name("readings.csv").read_bytes())
    deliveries = {
        "healthy": readings,
        "schema_changed": readings.with_columns(
            index=pl.when(~_IN_JULY).then("index"), index_value=pl.when(_IN_JULY).then("index")
        ),
        "late_arrival": readings.remove(_IN_JULY & (pl.col("subscriber") <= "A040")),
    }
    return [
        record_run(
            delivered,
            into / name,
            run=name,
            finished_at=f"{last_day + timedelta(days=days)}T02:00:00Z",
            healthy=delivered is readings,
        )
        for days, (name, delivered) in enumerate(deliveries.items(), -2)
    ]


def _curate(last_day: date) -> None:
    """What people would have set up."""
    first = None
    for name, claims in estate.TEAMS.items():
        team = team_save(
            team=Team.objects.filter(name=name).first() or Team(name=name),
            contacts=f"#{name}-on-call\n{name}@example.com",
            runbook_url=f"https://wiki.example.com/runbooks/{name}",
            fallback=first,
            actor=_ACTOR,
        )
        first = first or team
        for level, namespace, pattern in claims:
            claim_make(team=team, level=level, namespace=namespace, name=pattern, actor=_ACTOR)
    for namespace in estate.SOURCES:
        source_rule_make(namespace=namespace, name="*", actor=_ACTOR)
    load_files([(_DECLARED.name, _DECLARED.read_bytes())], actor=_ACTOR)
    customers = Dataset.objects.get(pk=estate.crm("customers").id)
    for column in ("email", "name"):
        column_tag(dataset=customers, column=column, label="pii", actor=_ACTOR)
    dataset_set(
        dataset=dataset_named(namespace=estate.WAREHOUSE, dataset=estate.RATES.name),
        criticality="high",
        documentation_url="https://wiki.example.com/datasets/fx-rates",
        runbook_url="https://wiki.example.com/runbooks/bad-rates",
        dashboard_url="https://bi.example.com/fx-rates",
        actor=_ACTOR,
    )
    artifact_register(
        namespace=estate.LEAK_MODEL.namespace,
        dataset=estate.LEAK_MODEL.name,
        version="3",
        sha256=hashlib.sha256(b"the demo's model").hexdigest(),
        type="source",
        written_at=datetime(last_day.year - 1, 12, 1, tzinfo=UTC),
        actor=_ACTOR,
    )
