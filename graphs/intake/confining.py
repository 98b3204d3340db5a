"""Holds a run folder to its sender's namespaces."""

from contextlib import suppress
from dataclasses import asdict

from graphs.intake.folders import Folder
from graphs.intake.manifest import read_manifest
from graphs.selectors.versions import UnknownVersion, version_with_rows
from graphs.selectors.within import rows_outside
from graphs.services.drafts import VersionName
from lineage_core.namespaces import Limit


def confine_folder(folder: Folder, limit: Limit) -> None:
    """It may name inputs anywhere, but not link to them: a refused link tells of their keys."""
    if not limit:
        return
    manifest = read_manifest(folder)
    limit.require([manifest.facts.namespace], "The pipeline")
    for stage in manifest.stages:
        name = f"stage {stage.facts.name!r}"
        limit.require([stage.facts.writes.namespace], f"The dataset of {name}")
        for via in stage.inputs:
            if via.links and isinstance(via.source, VersionName):
                homes = [via.source.namespace]
                with suppress(UnknownVersion):  # An alias may lead elsewhere.
                    homes += rows_outside(
                        limit, [version_with_rows(**asdict(via.source)).pk]
                    ).values()
                limit.require(homes, f"An input to whose rows {name} links")
