from collections.abc import Sequence

from benchmarks.history import shapes
from benchmarks.history.flights import flights
from benchmarks.history.trials import Trial, trials
from triage.wording.findings import evidence_text, finding_text

_SHAPES = (
    shapes.shop,
    shapes.small_shop,
    shapes.regions,
    shapes.daily_runs,
    shapes.meters,
    shapes.clicks,
    flights,
)


def report(seeds: Sequence[int], only: str, misses: bool) -> None:
    print("| Pipeline | Whole segment | A third of one | Normal periods with findings |")
    print("|---|---|---|---|")
    everything = []
    for make in (each for each in _SHAPES if only in each.__name__):
        found: list[Trial] = []
        for seed in seeds:
            found += trials(shape := make(seed), seed)
        print(_line(shape.name, found), flush=True)
        everything += found
        for trial in filter(_is_wrong, found) if misses else ():
            said = [(finding_text(f), evidence_text(f)) for f in trial.result["findings"]]
            print("   ", trial.period, trial.fault, said[:2])
    print(_line("All", everything))


def _is_wrong(trial: Trial) -> bool:
    if trial.fault is None:
        return trial.result["verdict"] != "same"
    return not (trial.all_right if trial.fault.is_whole else trial.right_stage)


def _line(name: str, found: Sequence[Trial]) -> str:
    whole = [not _is_wrong(t) for t in found if t.fault and t.fault.is_whole]
    partial = [not _is_wrong(t) for t in found if t.fault and not t.fault.is_whole]
    normal = [_is_wrong(t) for t in found if not t.fault]
    cells = (
        f"{sum(each) / max(len(each), 1):.1%} of {len(each):,}" for each in (whole, partial, normal)
    )
    return f"| {name} | {' | '.join(cells)} |"
