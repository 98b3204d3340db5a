"""What nobody answers for."""

from graphs.analysis.claims import Level
from graphs.analysis.names import Name
from graphs.models import Job
from graphs.selectors.jobs import job_profiles
from lineage_core.batches import batches
from triage.selectors.blind_spots.inventory import AT_ONCE, Inventory
from triage.selectors.blind_spots.spots import Findings, Spot, form_url


def unowned_datasets(inventory: Inventory) -> Findings:
    spots = [
        Spot(
            each.subject,
            "No team owns this dataset.",
            "Claim it, or its whole namespace, for a team.",
            claim_url(Level.DATASET, each.name),
        )
        for each in inventory.datasets.values()
        if not each.team
    ]
    return Findings(len(inventory.datasets), spots)


def unowned_stages(inventory: Inventory) -> Findings:
    """One whose datasets all have owners has someone to call, whatever its last run reported."""
    stages = inventory.stages
    doubtful = (id_ for id_, s in stages.items() if not all(d.team for d in s.datasets.values()))
    spots = [
        Spot(
            stages[found.job.pk].subject(),
            "No team owns this stage.",
            "Claim it for a team.",
            claim_url(Level.STAGE, found.job.full_name),
        )
        for batch in batches(doubtful, AT_ONCE)
        for found in job_profiles(Job.objects.filter(pk__in=batch))
        if not found.owner
    ]
    return Findings(len(stages), spots)


def claim_url(level: Level, name: Name) -> str:
    return form_url("teams", "claim", level=level, **name._asdict())
