import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphs.analysis.names import Name
from graphs.analysis.ordering import upstream_first
from lineage_core.errors import BacktrailError
from tests.support.events import ds, event, nominal, partition, run
from tests.support.incidents import Case, is_open
from triage import commands


def set_command(estate, job, template, status=None):
    return estate.call(
        "PUT", f"jobs/{Name('jobs', job).id}/command", {"template": template}, status
    )


def tick(case, job_or_dataset, **body):
    steps = case.get("replay")["steps"]
    [step] = (each for each in steps if job_or_dataset in (each["job"], each["dataset"]))
    return case.post(f"replay/{step['id']}", **body)


def test_the_plan_ticks_itself_only_as_clean_runs_arrive(estate, rates):
    assert rates.plan == "load price show"
    estate.send(run("price3", 20, 21, "rates usage", "priced"))
    estate.send(run("load3", 22, 23, "feed", "rates", ends="FAIL"))
    assert rates.plan == "load price show"
    estate.send(run("load4", 30, 31, "feed", "rates"), run("show3", 32, 33, "priced", "board"))
    assert rates.plan == "load+ price show"
    estate.send(
        run("price4", 40, 41, "rates usage", "priced"), run("show4", 42, 43, "priced", "board")
    )
    assert rates.plan == "load+ price+ show+"
    last = rates.get("replay")["steps"][-1]
    assert (last["broken_run_id"], last["repaired_run_id"]) == ("show3", "show4")
    assert [e["details"]["steps"] for e in rates.logged("step.done")] == [
        ["load"],
        ["price", "show"],
    ]


def test_a_fault_in_one_interval_also_replays_the_next_that_looked_back(estate):
    def month(number, start, run_id=""):
        covers = nominal(number * 10, number * 10 + 10)
        wrote = partition(month=str(number))
        looks = [{"dimensions": {"month": str(n)}} for n in (number - 1, number)]
        read = ds("readings", subset={"inputCondition": {"type": "partition", "partitions": looks}})
        return [
            *run(f"load{number}{run_id}", start, start + 1, [], ds("readings", **wrote), **covers),
            *run(
                f"bill{number}{run_id}", start + 2, start + 3, read, ds("bills", **wrote), **covers
            ),
        ]

    estate.send(month(1, 100), month(2, 200), month(3, 300))
    case = Case(estate, "readings@load1")
    assert case.plan == "load@00:10 bill@00:10 bill@00:20"
    estate.send(month(1, 400, "0"), month(4, 500))
    assert case.plan == "load@00:10+ bill@00:10+ bill@00:20"


def test_upstream_comes_first_whatever_the_clock_says(estate, rates):
    estate.send(run("join1", 12, 12, "rates", "joined"), run("join2", 20, 21, "board", "joined"))
    assert rates.plan == "load price show join"


def test_a_step_outside_a_cycle_waits_for_all_of_it():
    flows = [("a", "b"), ("b", "c"), ("c", "b"), ("a", "d"), ("c", "d")]
    assert "".join(upstream_first("adbc", flows)) == "abcd"


def test_a_run_that_wrote_another_partition_does_not_tick(estate):
    estate.send(
        *(run(f"w{day}", day, day, [], ds("t", **partition(day=str(day)))) for day in (1, 2))
    )
    assert Case(estate, "t@w1").plan == "w"


def test_a_value_may_not_break_out_of_a_json_string():
    with pytest.raises(commands.Unfillable):
        commands.fill("""x '{"day": "{date}"}'""", {"date": 'x", "full": "true'})


def test_a_run_of_the_same_job_that_wrote_something_else_does_not_tick(estate):
    estate.send(run("w1", 0, 1, [], "eu"), run("copy1", 2, 3, "eu", "eu_copy"))
    case = Case(estate, "eu@w1")
    estate.send(run("copy2", 4, 5, "us", "us_copy"))
    estate.send(run("copy3", 6, 7, [], "eu_copy", extractionError={"failedTasks": 1}))
    assert case.plan == "w copy"


def test_a_run_on_inputs_that_another_incident_doubts_does_not_tick(estate, rates):
    estate.send(run("load3", 20, 21, "feed", "rates"), run("use1", 20, 21, [], "usage"))
    estate.send(run("price3", 22, 23, "rates usage", "priced"))
    other = Case(estate, "usage@use1")
    assert rates.plan == "load+ price show"
    other.post("close", outcome="expected", confirm=True)
    assert rates.plan == "load+ price+ show"


def test_a_tick_by_hand_holds_until_the_step_breaks_again(estate, rates):
    tick(rates, "show")
    assert (rates.plan, rates.logged("step.tick")[0]["reason"]) == ("load price show+", "Because")
    estate.send(run("show3", 20, 21, "priced", "board"))
    assert rates.plan == "load price show"
    tick(rates, "price")
    tick(rates, "price", done=False)
    assert rates.plan == "load price show"


def test_what_no_run_records_is_a_flagged_step_whose_tick_frees_later_readers(estate, rates):
    estate.send(
        event(None, 0, None, "board", "sheet", job="flow"), run("r1", 20, 21, "sheet", "out")
    )
    assert "by hand" in rates.get("replay")["steps"][3]["problem"]
    tick(rates, "sheet")
    estate.send(run("r2", 9e6, 9e6, "sheet", "out"))
    assert rates.plan == "load price show flow+ r+"
    assert rates.impact["sheet"]["state"] == "replaced"

    estate.send(run("show3", 9e6 + 1, 9e6 + 2, "priced", "board"))
    assert (rates.plan, rates.impact["sheet"]["state"]) == ("load price show flow r+", "suspect")


def test_a_command_comes_from_the_job_or_else_its_parent(estate):
    child = {"parent": {"run": {"runId": "dag1"}}, **nominal(0, 60)}
    estate.send(run("dag1", 0, 9), run("w1", 0, 1, [], "t", job="it's; rm", **child))
    estate.send(run("r1", 2, 3, "t", "u", **child), run("late1", 4, 5, "u", "v"))
    case = Case(estate, "t@w1")
    set_command(estate, "it's; rm", "rerun {job} --day {date} --pass {pass}")
    set_command(estate, "dag", "backfill {job} {start} {run}")
    set_command(estate, "late", "late {start}")
    plan = case.get("replay")
    assert [step["command"] for step in plan["steps"]] == [
        f"""rerun 'it'"'"'s; rm' --day 2026-03-02 --pass {plan["pass"]}""",
        "backfill dag 2026-03-02T00:00:00+00:00 dag1",
        None,
    ]
    assert "{start}" in plan["steps"][2]["problem"]
    assert "{day} is not a placeholder" in set_command(estate, "dag", "x {day}", 400)["message"]


@settings(max_examples=40)
@given(st.text(st.sampled_from("a '\"\\$`;&|*(){}#!~é-"), max_size=8))
def test_a_shell_takes_any_value_as_text_within_any_quotes(value):
    template = (
        r"""printf '%s\n' {job} "<{job}>" '{"k": {job}}' \"{job} "it's {job}" "$NONE{job}" """
    )
    command = commands.fill(template, {"job": value})
    printed = subprocess.run(["sh", "-c", command], capture_output=True, text=True, check=True)
    shapes = ["{}", "<{}>", '{{"k": {}}}', '"{}', "it's {}", "{}"]
    assert printed.stdout.splitlines() == [shape.format(value) for shape in shapes]


@pytest.mark.parametrize(
    "template",
    [
        'x "$(y {job})"',
        "x `{job}`",
        "x $'{job}'",
        "x '{job}",
        "x \\{job}",
        "a\nb",
        "x <<E",
        "${A:-{job}}",
    ],
)
def test_a_template_in_which_quoting_cannot_be_trusted_is_refused(template):
    with pytest.raises(BacktrailError):
        commands.check(template)


@given(st.permutations(range(7)), st.sets(st.tuples(st.integers(0, 6), st.integers(0, 6))))
def test_an_order_holds_each_once_and_follows_the_flows_unless_they_loop(preferred, flows):
    assert sorted(upstream_first(preferred, flows)) == list(range(7))
    forward = {(a, b) for a, b in flows if a < b}
    order = list(upstream_first(preferred, forward))
    assert all(order.index(a) < order.index(b) for a, b in forward)


class TestClosing:
    def test_it_warns_of_what_is_still_suspect_or_paused_then_resumes(self, estate, rates):
        rates.post("pause")
        assert rates.post("close", 409, outcome="fixed")["warnings"] == [
            "3 datasets are still suspect: board, priced and rates.",
            "3 datasets are still paused, and will be resumed: board, priced and audit.",
            "The replay has 3 steps left.",
        ]
        assert rates.post("close", outcome="unrecoverable", confirm=True)["status"] == "closed"
        assert is_open(estate, "board")
        assert "closed" in rates.post("pause", 409)["message"]

    def test_old_versions_stay_marked_and_the_badge_goes_with_the_data(self, estate, rates):
        rates.post("close", outcome="fixed", confirm=True)
        estate.send(run("check2", 20, 21, "priced", "audit"), run("show3", 20, 21, [], "board"))
        estate.send(run("load9", 11, 11, "feed", "rates"))
        assert rates.suspects == "rates@load2 priced@price2 board@show2"
        assert [estate.dataset(name)["suspect"] for name in ("priced", "board")] == [
            "certain",
            None,
        ]

    def test_a_badge_returns_if_the_repair_turns_out_to_have_failed(self, estate, rates):
        rates.post("close", outcome="unrecoverable", confirm=True)
        estate.send(run("load3", 20, 21, "feed", "rates"))
        estate.send(event("FAIL", 22, "load3"))
        Case(estate, "rates@load1")
        assert (rates.impact["rates"]["state"], rates.impact["rates"]["last_good"]) == (
            "suspect",
            None,
        )

    def test_data_that_was_right_loses_its_badges_until_the_incident_reopens(self, estate, rates):
        rates.post("close", outcome="expected", confirm=True)
        estate.send(run("check2", 20, 21, "priced", "audit"))
        assert (estate.dataset("board")["suspect"], estate.versions("board")[0]["suspect"]) == (
            None,
            None,
        )
        rates.post("reopen")
        assert estate.dataset("audit")["suspect"] == "certain"

    def test_a_finished_incident_closes_without_a_warning(self, estate, rates):
        estate.send(run("load3", 20, 21, "feed", "rates"), run("price3", 22, 23, "rates", "priced"))
        estate.send(run("show3", 24, 25, "priced", "board"))
        assert rates.post("close", outcome="fixed")["outcome"] == "fixed"
