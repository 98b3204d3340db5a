"""A table that is made in R from the trial's subjects, and known only by its lineage document."""

from datetime import UTC, date, datetime, time
from pathlib import Path

from graphs.intake.documents.importing import import_document
from graphs.intake.documents.reading import document_in


def import_safety_summary(last_day: date, *, actor: str) -> None:
    import_document(
        document_in(Path(__file__).with_name("safety_summary.json")),
        namespace="clinical",
        version="1",
        written_at=datetime.combine(last_day, time(4, 30), UTC),
        actor=actor,
    )
