import pytest

from tests.support.events import run
from tests.support.incidents import Case


@pytest.fixture
def rates(estate):
    """The second load of rates is bad. It went into priced and board; audit has not run since."""
    estate.send(
        run("load1", 0, 1, "feed", "rates"),
        run("price1", 2, 3, "rates usage", "priced"),
        run("show1", 4, 5, "priced", "board"),
        run("check1", 6, 7, "priced", "audit"),
        run("load2", 10, 11, "feed", "rates"),
        run("price2", 12, 13, "rates usage", "priced"),
        run("show2", 14, 15, "priced", "board"),
    )
    return Case(estate, "rates@load2")
