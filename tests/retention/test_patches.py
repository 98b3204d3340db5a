"""A run that changes a few rows is stored as patches, and outlives the run that they are on."""

import pytest
import zstandard
from django.db.models import Sum
from django.db.models.functions import Length

from graphs.models import Block, RowBlock
from graphs.rows import patches, row_blocks
from graphs.rows.store import StoredRecord
from graphs.services.blocks import blocks_sweep
from graphs.services.retention import retention_apply
from tests.retention.conftest import ago
from tests.support.folders import stage

pytestmark = [pytest.mark.unchecked, pytest.mark.both]

VALUES = {f"k{n:04}": n**5 % 999_983 for n in range(3_000)}
ONLY_IN_THE_FIRST = 7_777_777_777


def changed(day):
    return VALUES | dict.fromkeys(list(VALUES)[day::100], day) | {f"k{day:04}+": day}


def values_of(run):
    record = StoredRecord()
    rows = record.table(*record.stages_of(run.uid)).everything()
    return {key: int(value) for key, value in rows.select(":id", ":v").rows()}


def stored():
    return Block.objects.aggregate(size=Sum(Length("data")))["size"]


@pytest.fixture
def first(keeper, monkeypatch):
    monkeypatch.setattr(row_blocks, "KEYS_PER_BLOCK", 1_000)
    return keeper.record("p/first", 100, [stage("src", VALUES | {"k0500": ONLY_IN_THE_FIRST})])


def test_later_runs_take_little_room_before_and_after_the_first_expires(first, keeper):
    alone = stored()
    later = {
        day: keeper.record(f"p/r{day}", 90 + day, [stage("src", changed(day))]) for day in (3, 2, 1)
    }
    assert alone < stored() < 1.4 * alone
    keeper.set("p", rows=30)
    assert keeper.estate.get("retention")["bytes_freed"]["rows"] < 0.2 * alone
    retention_apply()
    del later[3]
    assert stored() < 1.4 * alone
    assert {day: values_of(run) for day, run in later.items()} == {d: changed(d) for d in later}
    texts = (zstandard.decompress(data) for data in Block.objects.values_list("data", flat=True))
    assert not any(str(ONLY_IN_THE_FIRST).encode() in text for text in texts)


def test_a_base_that_goes_while_its_patches_are_made_is_not_relied_on(first, lab, monkeypatch):
    def overtaken(*blocks):
        RowBlock.objects.all().delete()
        Block.objects.update(stored_at=ago(2))
        assert blocks_sweep()
        return patches_on(*blocks)

    patches_on = patches.patches_on
    monkeypatch.setattr(patches, "patches_on", overtaken)
    assert values_of(lab.record([stage("src", changed(1))], pipeline="p")) == changed(1)
    assert not Block.objects.exclude(base=None).exists()
