"""No input makes the API or its tasks crash, and every answer is as the description says."""

import re
from collections import Counter
from urllib.parse import quote

import pytest
from django.http import JsonResponse
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.core import NotSet

from tests.inputs import odd
from tests.inputs.description import Examiner, good_requests, operation_at, operations
from tests.inputs.installation import JSON, Installation


class Probe(Examiner):
    """Sends a good request's variants, each to the database that the good one met."""

    def __init__(self, site, crashes):
        super().__init__(site, crashes)
        self._site, self._holding = site, None

    def try_(self, operation, request):
        wanted = request.before or self._site.contents
        if self._holding is not wanted:
            wanted.restore()
        response = self.send(operation, request)
        changed = request.method != "GET" and not 400 <= response.status_code < 500
        self._holding = None if changed else wanted

    def good_requests(self, operation):
        self._site.contents.restore()
        self._holding = self._site.contents
        return good_requests(operation, self._site)

    def conclude(self):
        by_status = Counter()
        for (_, status), count in self.statuses.items():
            by_status[status] += count
        tried = {label for label, _ in self.statuses}
        print(f"{len(tried)} operations, {by_status.total():,} cases: {sorted(by_status.items())}")
        assert not self.faults, self.report()
        assert tried == {label for label, status in self.statuses if status not in (401, 403, 404)}


def blended(good, generated, kept):
    """Random names name nothing, so a generated case keeps some of a good request's fields."""
    if isinstance(good, list) and isinstance(generated, list) and good and generated:
        return [blended(good[0], generated[0], kept), *generated[1:]]
    if isinstance(good, dict) and isinstance(generated, dict):
        return generated | {key: value for key, value in good.items() if kept.random() < 0.8}
    return generated


def fuzz(probe, operation, examples):
    goods = probe.good_requests(operation)
    modes = st.one_of(operation.as_strategy(mode) for mode in GenerationMode)
    for good in goods:
        probe.try_(operation, good)

    @settings(max_examples=examples, phases=[Phase.generate])
    @given(modes, st.sampled_from(range(len(goods))), st.randoms(use_true_random=True))
    def send(case, which, kept):
        good = goods[which]
        request = good._replace(query=blended(good.query, case.query or {}, kept))
        if not isinstance(case.body, NotSet):
            body = blended(good.body, getattr(case.body, "data", case.body), kept)
            request = request._replace(body=body, media_type=case.media_type or JSON)
        probe.try_(operation, request)

    if operation.query or operation.body:
        send()


@pytest.fixture
def probe(transactional_db, tmp_path, crashes):
    return Probe(Installation(tmp_path, rewindable=True), crashes)


@pytest.mark.analysis
def test_every_answer_to_a_good_request_is_as_described(installation, crashes):
    probe = Probe(installation, crashes)
    for request, response in zip(installation.writes, installation.answers, strict=True):
        operation = operation_at(request.method, request.path)
        probe.check(operation, request, response, response.content)
    for operation in operations():
        if operation.method == "get":
            for request in good_requests(operation, installation):
                probe.send(operation, request)
    probe.conclude()


@pytest.mark.analysis
@pytest.mark.parametrize(
    ("status", "body"), [(200, {"pending": "3", "parked": 0, "workers": 1}), (404, {}), (418, {})]
)
def test_an_answer_that_is_not_as_described_is_noticed(installation, status, body):
    examiner, operation = Examiner(installation, []), operation_at("GET", "/api/v1/status")
    [request], answer = good_requests(operation, installation), JsonResponse(body, status=status)
    examiner.check(operation, request, answer, answer.content)
    assert len(examiner.faults) == 1


@pytest.mark.analysis
def test_schemathesis_on_what_is_needed_in_an_outage(installation, crashes):
    probe = Probe(installation, crashes)
    for operation in operations():
        if re.search(r"/(gate|alerts|pause|traces)$", operation.path):
            fuzz(probe, operation, examples=8)
    probe.conclude()


class TestDeep:
    pytestmark = [pytest.mark.slow, pytest.mark.timeout(3_600)]

    def test_schemathesis_on_every_operation(self, probe):
        for operation in operations():
            fuzz(probe, operation, examples=20)
        probe.conclude()

    def test_an_odd_value_in_each_field_of_each_body(self, probe):
        for operation in operations():
            for good in probe.good_requests(operation)[:2] if operation.body else ():
                for body in odd.variants(good.body):
                    probe.try_(operation, good._replace(body=body))
        probe.conclude()

    def test_an_odd_value_in_each_part_of_each_address(self, probe):
        for operation in operations():
            good, template = probe.good_requests(operation)[0], operation.path.split("/")
            probe.try_(operation, good)
            for value in odd.IN_AN_ADDRESS:
                for parameter in operation.query:
                    query = {**good.query, parameter.name: value}
                    probe.try_(operation, good._replace(query=query))
                for index in (index for index, step in enumerate(template) if "{" in step):
                    steps = good.path.split("/")
                    steps[index] = quote(value or " ", errors="surrogatepass")
                    probe.try_(operation, good._replace(path="/".join(steps)))
        probe.conclude()
