"""What the wrapper tells the person who reads the job's log."""

import sys
from collections import defaultdict
from collections.abc import Collection, Mapping

from backtrail._gate.answers import Answer
from backtrail._gate.asking import LOG_ONLY, UNKNOWN
from backtrail._text import plain


def say(text: str) -> None:
    print(f"backtrail: {text}", file=sys.stderr, flush=True)


def warnings(answers: Mapping[str, list[Answer]], written: Collection[str]) -> None:
    """Each once, though a thousand datasets share it."""
    every = [answer for group in answers.values() for answer in group]
    shared = dict.fromkeys(warning for answer in every for warning in answer._warnings)
    for warning in shared:
        if warning not in (UNKNOWN, LOG_ONLY):
            say(f"Warning: {warning}")
    unknown = [answers[key][0] for key in sorted(written) if answers[key][0].known is False]
    if not unknown:
        return
    example = f"{plain(unknown[0].dataset)} in {plain(unknown[0].namespace)}"
    if len(unknown) == len(written):
        say(
            f"WARNING: the gate knows NONE of the datasets in this build, such as {example}. "
            "Their names may not match Backtrail's, and then no pause can stop them. Compare with "
            "the catalog, and give --namespace if it differs."
        )
    else:
        say(f"The gate does not know {len(unknown)} of {len(written)} datasets, such as {example}.")


def let_through(answers: Mapping[str, list[Answer]]) -> None:
    for key, group in answers.items():
        for pause in (pause for answer in group for pause in answer.pauses if pause.let_through):
            say(f"{plain(key)}: {pause}")


def left_out(causes: Mapping[str, str], shut: Mapping[str, Answer], *, log_only: bool) -> None:
    by_pause = defaultdict(list)
    for key, cause in sorted(causes.items()):
        state = "has no answer" if shut[cause].open is None else "is paused"
        why = state if key == cause else f"depends on {plain(cause)}, which {state}"
        by_pause[tuple(h for h in shut[cause].pauses if not h.let_through)].append(
            f"  {plain(key)} {why}"
        )
    lines = ["Log-only mode: would have left out" if log_only else "Leaving out"]
    lines[0] += f" {len(causes)}:"
    for pauses, nodes in by_pause.items():
        lines += [*nodes, *(f"    {pause}" for pause in pauses)]
    say("\n".join(lines))
