import pytest

from lineage_core.work import working_here
from tests.support.folders import one_to_one, source_and_total, stage, summed
from triage.models import Comparison
from triage.wording.traces import SUPPLIER

ABC = {"a": 10, "b": 20, "c": 30}


def text(client, path, **query):
    response = client.get(path, query)
    assert response.status_code == 200
    return response.content.decode().replace("&#x27;", "'")


def filtered(src, kept, links=True):
    values = {id_: ABC[id_] for id_ in kept}
    mid = stage("mid", values, inputs={"src": one_to_one(kept) if links else None})
    return [stage("src", {id_: ABC[id_] for id_ in src}), mid, summed(values, source="mid")]


@pytest.mark.parametrize(
    ("broken", "said"),
    [
        (filtered("ab", "ab"), True),
        (filtered("ab", "a"), False),
        (filtered("abc", "abc"), False),
        (filtered("ab", "ab")[:2] + [stage("total", {"all": 30}, inputs={"mid": None})], False),  # noqa: RUF005
    ],
    ids=["only never arrived", "also dropped", "nothing wrong", "incomplete"],
)
def test_the_supplier_is_named_only_where_no_stage_can_have_lost_a_row(
    lab, signed_in, broken, said
):
    answer = lab.twin(filtered("abc", "abc"), broken)
    assert (SUPPLIER in text(signed_in(), f"/fragments/traces/{answer['id']}")) == said


def test_rows_show_the_baseline_beside_now_with_changes_marked(lab, signed_in):
    runs = ([stage("total", [{"id": "all", "v": 1, "city": city}])] for city in ("Bonn", "Bonn "))
    [finding] = lab.twin(*runs)["findings"]
    table = text(signed_in(), f"/fragments/groups/{finding['group']}")
    assert 'before">Bonn</td>' in table
    assert table.count("<mark>") == table.count("<mark>Bonn␣</mark>") == 1


def test_a_run_with_no_served_stage_offers_its_last_ones(lab, signed_in):
    run = lab.record(source_and_total(ABC))
    assert 'data-served="[&quot;total&quot;]"' in text(signed_in(), run.get_absolute_url())


def test_a_baseline_that_is_not_healthy_is_flagged(lab, signed_in):
    _, run = (lab.record(source_and_total(ABC)) for _ in range(2))
    assert "is not marked healthy" in text(signed_in(), run.get_absolute_url(), baseline="r0")


def test_the_comparison_page_shows_progress_and_then_its_answer(lab, signed_in):
    lab.record(filtered("abc", "abc"), healthy=True)
    run, client = lab.record(filtered("abc", "a", links=False)), signed_in("viewer")
    with working_here():
        text(client, f"/runs/{run.uid}/compare")
        fragment = f"/fragments/comparisons/{Comparison.objects.get().pk}"
        assert "data-pending" in text(client, fragment)
    assert (
        "Rows differ from the baseline at 2 of 3 stages, first at mid. "
        "1 stage could not be compared in full."
    ) in text(client, fragment)


def test_an_empty_install_says_how_to_fill_it(signed_in):
    assert "Connect a pipeline" in text(signed_in(), "/")
