"""Copies that no plain link leads to are erased all the same, or owned up to."""

import pytest
from django.utils import timezone

from graphs.models import Backfill, ExceptionRow, Run
from tests.erasure.test_erasure import cells
from tests.support.folders import one_to_one, stage

pytestmark = pytest.mark.unchecked
PEOPLE = [{"id": n, "customer": f"C{n}", "email": f"{n}@x.org"} for n in (1, 2)]
MAILS = [{"id": row["id"], "email": row["email"]} for row in PEOPLE]
ERASED = [("1", "1@x.org"), ("2", None)]


def copying(source, name="out"):
    return stage(name, MAILS, inputs={source: one_to_one([1, 2])})


def test_a_source_that_names_the_dataset_is_reached_by_its_keys(lab, privacy):
    lab.record([stage("people", PEOPLE)], pipeline="crm")
    copy = lab.record([stage("in", MAILS, dataset="crm.people"), copying("in")], pipeline="mail")
    lab.record([stage("in", MAILS, "email", dataset="crm.people")], pipeline="rekeyed")
    done = privacy.erase("customer", ["C2"])
    assert cells(copy, "in") == cells(copy, "out") == ERASED
    assert done["summary"].endswith("Copies may remain in crm.people.")


def test_a_key_that_has_passed_to_someone_else_erases_nothing(lab, privacy):
    lab.record([stage("people", PEOPLE)], pipeline="crm")
    lab.record([stage("people", [PEOPLE[0], PEOPLE[1] | {"customer": "C3"}])], pipeline="crm")
    copy = lab.record([stage("in", MAILS, dataset="crm.people")], pipeline="mail")
    assert privacy.erase("customer", ["C2"])["summary"].endswith("may remain in crm.people.")
    assert cells(copy, "in") == [("1", "1@x.org"), ("2", "2@x.org")]


def test_what_was_built_on_expired_rows_is_named(lab, privacy):
    lab.record([stage("people", PEOPLE)], pipeline="crm", run="r")
    lab.record([copying(("crm.people", "r"))], pipeline="mid", run="r")
    lab.record([copying(("mid.out", "r")), copying("out", "sent")], pipeline="mail")
    lab.record([stage("people", PEOPLE[:1])], pipeline="crm", run="later")
    old = Run.objects.filter(name="r", job__name__in=["crm", "mid"])
    (old | Run.objects.filter(parent__in=old.values("uid"))).update(rows_expired_at=timezone.now())
    assert privacy.preview("customer", ["C2"])["summary"] == (
        "No cells were found to erase for 1 value of customer. "
        "Copies may remain in mail.out and mail.sent."
    )


def test_asking_again_reaches_the_copies_made_since(lab, privacy):
    run = lab.record([stage("people", PEOPLE)], pipeline="crm", run="r")
    backfill = Backfill.objects.create(run=run, exception_columns=["id", "reason"])
    ExceptionRow.objects.create(backfill=backfill, cells=["2", "late"])
    first = privacy.erase("customer", ["C2"])
    assert "The exception rows of crm, which lack this column." in first["stays"]

    later = lab.record([copying(("crm.people", "r"))], pipeline="mail")
    assert privacy.get(first)["recorded_since"] == 1
    assert privacy.erase("Customer", ["C2"])["rows"] == 1
    assert cells(later, "out") == ERASED
