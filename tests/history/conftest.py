import pytest

from tests.support.tills import DAYS, LAST, after, tills


@pytest.fixture
def nightly(lab):
    """Records the tills, rebuilt in full on the morning after their last day."""

    def record(periods=DAYS, run=(), **options):
        fields = {"finished_at": after(periods[-1]), **dict(run)}
        return lab.record(tills(periods, **options), **fields)

    return record


@pytest.fixture
def traced(lab, nightly):
    def trace(key=(LAST,), **options):
        return lab.trace(nightly(**options), "takings", key)

    return trace
