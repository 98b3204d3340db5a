"""The checks of coverage. Each looks over the whole record for one kind of blind spot."""

from collections.abc import Callable
from typing import NamedTuple

from triage.selectors.blind_spots import declared, origins, outside, owners, runs
from triage.selectors.blind_spots.inventory import Inventory
from triage.selectors.blind_spots.spots import Findings


class Kind(NamedTuple):
    find: Callable[[Inventory], Findings]
    title: str
    among: str
    """What it examines, in the singular."""
    why: str


# Among equally critical data, an earlier kind outranks a later.
KINDS = {
    "exposed_copy": Kind(
        outside.exposed_copies,
        "Sensitive columns copied to an unowned or manual target",
        "recipient",
        "A privacy request or a purge may never reach this copy.",
    ),
    "silent_job": Kind(
        runs.silent_jobs,
        "Jobs gone silent",
        "job",
        "Either its data is stale, or it runs unseen and an incident would miss what it writes.",
    ),
    "ungated_output": Kind(
        runs.ungated_outputs,
        "Critical outputs that never ask the gate",
        "output",
        "A pause would not stop it from publishing bad data.",
    ),
    "unversioned_change": Kind(
        runs.unversioned_changes,
        "Changes under one code version",
        "derivation",
        "The code version no longer says which logic made the data, or what to roll back to.",
    ),
    "sourceless_dashboard": Kind(
        origins.sourceless_dashboards,
        "Dashboards with no known source",
        "dashboard",
        "No incident or change plan can ever list it, whatever it shows.",
    ),
    "orphan_output": Kind(
        origins.orphan_outputs,
        "Orphan outputs",
        "dataset",
        "Lineage breaks off here, so a fault further up would not mark it or what it feeds.",
    ),
    "orphan_entity": Kind(
        origins.orphan_entities,
        "Orphan records, by type",
        "type",
        "Their chains break off, so nobody can say what they were made from.",
    ),
    "outdated_declaration": Kind(
        declared.outdated_specs,
        "Outdated declared lineage",
        "declaration",
        "Impact follows a column that is not there, and misses whichever took its place.",
    ),
    "unreviewed_flow": Kind(
        outside.unreviewed_flows,
        "Manual flows past review",
        "flow",
        "It may have stopped, moved or changed hands, and nothing else would tell.",
    ),
    "unknown_reader": Kind(
        outside.unknown_readers,
        "Datasets with unknown readers",
        "logged dataset",
        "Whatever they make of it is missing from every blast radius.",
    ),
    "stale_read_log": Kind(
        outside.stale_read_logs,
        "Read logs not compared lately",
        "namespace",
        "Exports and notebooks that nobody registered are missing from every blast radius.",
    ),
    "unowned_dataset": Kind(
        owners.unowned_datasets,
        "Datasets with no owner",
        "dataset",
        "When it is suspect, only the nearest owner can be told, if there is one.",
    ),
    "unowned_stage": Kind(
        owners.unowned_stages,
        "Stages with no owner",
        "stage",
        "When it fails or must be replayed, there is nobody to call.",
    ),
    "unowned_mapping": Kind(
        declared.unowned_mappings,
        "Mappings with no owner",
        "mapping",
        "Nobody answers for keeping it true.",
    ),
    "unconsumed_contract": Kind(
        declared.unconsumed_contracts,
        "Contracts with no consumers",
        "contract",
        "Services that read it are missing from incidents and change plans.",
    ),
    "uncounted_run": Kind(
        runs.uncounted_runs,
        "Runs with no output count",
        "job",
        "An empty or partial load looks the same as a whole one.",
    ),
}
