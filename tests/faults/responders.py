"""Two responders act on one incident at the same moment."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from tests.faults import checks, holds
from tests.faults.client import Client, incident
from tests.faults.rig import POSTGRES

WHY = {"reason": "Because"}
PAUSE, RESUME = ("incidents/1/pause", WHY), ("incidents/1/resume", WHY)
CLOSE = ("incidents/1/close", {**WHY, "outcome": "fixed", "confirm": True})
REOPEN = ("incidents/1/reopen", WHY)


class Pair:
    """On PostgreSQL, each has a web process of their own."""

    def __init__(self, one, other):
        self.one, self._both, self.rig = one, (one, other), one.rig

    def alone(self, request):
        assert self.one.ask("POST", request[0], json=request[1]).is_success

    def at_once(self, *requests):
        """Both are under way before either may write. Returns answers and new audit actions."""
        before = len(self._actions())
        with ThreadPoolExecutor(2) as pool, holds.turn_withheld(self.rig):
            replies = []
            for client, (route, body) in zip(self._both, requests, strict=True):
                replies.append(pool.submit(client.ask, "POST", route, json=body))
                if self.rig.database == POSTGRES:
                    holds.await_queue(self.rig, len(replies))
            for _ in range(3):  # SQLite shows no queue. These are sent later, and overtake both.
                self.one.get("status")
            assert not any(reply.done() for reply in replies), "One did not wait for its turn"
        answers = [reply.result() for reply in replies]
        self.one.settle()
        return answers, self._actions()[before:]

    def is_paused(self):
        return not self.one.get("gate", namespace="db", dataset="stock2")["open"]

    def _actions(self):
        by_people = "SELECT action FROM lineage_core_auditentry WHERE actor <> 'Backtrail'"
        return [action for (action,) in self.rig.query(f"{by_people} ORDER BY number")]


def two_responders(rig, client, seen):
    with ExitStack() as stack:
        other = stack.enter_context(
            Client(rig, rig.second_web() if rig.database == POSTGRES else None)
        )
        for race in (
            _double_click,
            _pause_and_resume,
            _pause_and_close,
            _closes,
            _openings,
            _ticks,
        ):
            seen.notes.append(race(Pair(client, other)))
    checks.audit_is_whole(rig)


def _statuses(answers):
    return sorted(answer.status_code for answer in answers)


def _double_click(pair):
    answers, logged = pair.at_once(PAUSE, PAUSE)
    held = Counter(hold["dataset"] for hold in pair.one.get("pauses")["results"])
    assert (_statuses(answers), logged) == ([200, 200], ["incident.pause"]), "Paused twice"
    assert set(held.values()) == {1}, "A dataset is held twice"
    return "a double click paused once"


def _pause_and_resume(pair):
    for requests in ((RESUME, PAUSE), (PAUSE, RESUME)):
        answers, logged = pair.at_once(*requests)
        assert _statuses(answers) == [200, 200], "A pause or a resume was refused"
        assert pair.is_paused() == (logged[-1] == "incident.pause"), "The gate and the log differ"
    return "after a pause against a resume the gate agreed with the log"


def _pause_and_close(pair):
    for requests in ((PAUSE, CLOSE), (CLOSE, PAUSE)):
        answers, logged = pair.at_once(*requests)
        assert _statuses(answers) in ([200, 200], [200, 409]), "A pause or a close went wrong"
        assert logged[-1] == "incident.close", "Something followed the close"
        assert not pair.is_paused(), "A closed incident holds a pause"
        pair.alone(REOPEN)
        pair.one.settle()
    return "a pause against a close left nothing paused"


def _closes(pair):
    answers, logged = pair.at_once(CLOSE, CLOSE)
    assert (_statuses(answers), logged) == ([200, 409], ["incident.close"]), "Closed twice"
    return "the second close got 409"


def _openings(pair):
    answers, logged = pair.at_once(*[("incidents", incident("order"))] * 2)
    assert logged == ["incident.open", "incident.join"], "Opened twice"
    assert len({answer.json()["id"] for answer in answers}) == 1, "They got different incidents"
    return "the second opening joined the first"


def _ticks(pair):
    step = pair.one.get("incidents/2/replay")["steps"][0]["id"]
    answers, logged = pair.at_once(*[(f"incidents/2/replay/{step}", WHY)] * 2)
    assert (_statuses(answers), logged) == ([200, 200], ["step.tick"]), "Ticked twice"
    return "two replays of a step ticked it once"
