"""No query string makes a page crash, nor does a record of extreme times and counts."""

from datetime import datetime
from urllib.parse import parse_qs, urlsplit

import pytest
from django.http import QueryDict

from lineage_core import limits
from tests.inputs import odd
from tests.inputs.crawling import crawl
from tests.inputs.description import Examiner, good_requests, operations
from tests.inputs.installation import Installation, Request

pytestmark = [pytest.mark.slow, pytest.mark.timeout(3_600)]


def names_read(client, address):
    """Those that its view looks for in the query."""
    names = set()

    def noting(method):
        return lambda query, name, *rest: names.add(name) or method(query, name, *rest)

    with pytest.MonkeyPatch.context() as patch:
        for method in ("__getitem__", "__contains__", "getlist"):
            patch.setattr(QueryDict, method, noting(getattr(QueryDict, method)))
        client.get(address)
    return names


def test_an_odd_value_in_each_name_of_each_query(installation, crashes):
    client, examiner, sent = installation.browser(), Examiner(installation, crashes), 0
    pages = crawl(installation)
    client.raise_request_exception = False
    for page in pages:
        parts = urlsplit(page.address)
        query = parse_qs(parts.query)
        for name in sorted({*query, *names_read(client, page.address)}):
            for value in odd.IN_AN_ADDRESS:
                request = Request("GET", parts.path, {**query, name: value})
                if request.send(client).status_code >= 500:
                    examiner.faults.setdefault((page.route, name), request)
                examiner.note_crashes(page.route, request)
                sent += 1
    print(f"{len(pages)} pages, {sent:,} cases")
    assert not examiner.faults, examiner.report()


@pytest.mark.parametrize(
    ("start", "count"), [("0001-01-01T00:00Z", 0), ("9999-12-31T14:59:59Z", limits.COUNT)]
)
def test_a_record_with_the_least_or_the_greatest_times_and_counts(
    transactional_db, tmp_path, crashes, start, count
):
    site = Installation(tmp_path, datetime.fromisoformat(start), count)
    examiner = Examiner(site, crashes)
    for operation in operations():
        for request in good_requests(operation, site) if operation.method == "get" else ():
            examiner.send(operation, request)
    assert not examiner.faults, examiner.report()
    assert max(page.status for page in crawl(site)) < 500
