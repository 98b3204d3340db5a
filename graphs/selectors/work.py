"""The record's background work, in words."""

from django.db.models import F
from django.urls import reverse

from graphs.models import Event, Import
from lineage_core.models import Work
from lineage_core.work import About

_FOLDS = ("graphs.tasks.fold_events", "graphs.tasks.fold_event")


def folding_hold_up() -> str:
    """Why waiting events are not being folded, or nothing if they are."""
    rows = Work.objects.filter(task__in=_FOLDS)
    first = rows.unfinished().order_by(F("parked_at").asc(nulls_last=True), "pk").first()
    if first and first.is_parked:
        return "Folding kept failing, and is parked until an admin retries it."
    return f"{first.doing}." if first and first.is_overdue else ""


def folding() -> About:
    return About("Folding events into the graph", reverse("events"))


def event(digest: str) -> About:
    found = Event.objects.defer("body").filter(digest=digest).first()
    title = f"Folding the event {found}, from {found.sender}" if found else "Folding an event"
    return About(title, reverse("api-event", args=[digest]))


def upload(upload_id: str) -> About:
    found = Import.objects.filter(pk=upload_id).first()
    title = f"Importing an upload from {found.sender}" if found else "Importing an upload"
    return About(title, reverse("imports"))


def retention() -> About:
    return About("Applying retention", reverse("storage"))


def measuring() -> About:
    return About("Measuring what is stored", reverse("storage"))
