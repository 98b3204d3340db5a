"""The reference histories, in any order of arrival and with the incident opened at any point."""

import json
import random

import pytest

from tests.support.incidents import Case
from tests.support.servers import SHARED

pytestmark = [pytest.mark.cases, pytest.mark.postgres]
HISTORIES = sorted((SHARED / "cases" / "events").glob("*.json")) or [
    pytest.param(None, marks=pytest.mark.skip(reason=f"{SHARED} has no reference cases"))
]


def identity(each):
    return each["namespace"], each["dataset"], each["version"]


@pytest.mark.parametrize("opened_after", [0, 0.5, 1])
@pytest.mark.parametrize("path", HISTORIES, ids=lambda path: path and path.stem)
def test_a_history_gives_its_answer(estate, path, opened_after):
    history = json.loads(path.read_text())
    events = random.Random(opened_after).sample(history["events"], len(history["events"]))
    early = round(opened_after * len(events))
    estate.send(events[:early])
    case = Case(estate, **history["bad"], ahead=opened_after < 1)
    for index in range(early, len(events), 3):
        estate.send(events[index : index + 3])

    marked = set(map(identity, case.get("suspects")["results"]))
    assert marked >= set(map(identity, [history["bad"], *history["suspect"]]))
    assert not marked & set(map(identity, history["clean"]))
    assert {run: estate.get(f"runs/{run}")["state"] for run in history["states"]} == history[
        "states"
    ]
