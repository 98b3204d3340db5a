from datetime import datetime

import pytest
from django.utils import timezone

from tests.support.events import at


class Board:
    """The coverage list, through the API and the real task."""

    def __init__(self, estate):
        self.estate = estate

    def refresh(self):
        self.estate.call("POST", "coverage/refresh", status=202)

    def page(self, **query):
        return self.estate.get("coverage", **query)

    def fresh(self, kind):
        """The entries of one kind by subject, after a refresh in which no check failed."""
        self.refresh()
        page = self.page(kind=kind)
        assert page["gaps"] == []
        return {entry["subject"]: entry for entry in page["results"]}

    def tally(self, kind):
        [check] = (check for check in self.page()["checks"] if check["kind"] == kind)
        return check["found"], check["examined"]


@pytest.fixture
def board(estate):
    estate.call("POST", "teams", {"name": "data"})
    return Board(estate)


@pytest.fixture
def clock(monkeypatch):
    """Sets the time to a minute of the events' own calendar."""

    def set_to(minute):
        now = datetime.fromisoformat(at(minute))
        monkeypatch.setattr(timezone, "now", lambda: now)

    return set_to
