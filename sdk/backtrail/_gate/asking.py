"""Ask about some datasets, wait if told to, and decide for each whether to publish."""

import logging
import time
from collections.abc import Sequence
from dataclasses import replace

from backtrail._errors import BacktrailError, Unreachable
from backtrail._gate import cache, protocol
from backtrail._gate.answers import Answer, Name, verdict
from backtrail._gate.options import Options, is_text
from backtrail._server import Server

log = logging.getLogger("backtrail")

FIRST_PAUSE, LONGEST_PAUSE = 0.25, 10.0  # Quick after a blip, and light on a server for hours.
UNKNOWN = "Backtrail does not know this dataset, so no pause can reach it. Check both names."
PASS_IGNORED = "The pass did not open the gate: it is wrong, outdated or for another incident."
OVERRIDE_IGNORED = "An override counts only once the server has recorded it."
LOG_ONLY = "Log-only mode: the gate would have stopped this job."


def ask(
    names: Sequence[Name], options: Options, url: str | None = None, token: str | None = None
) -> list[Answer]:
    if not all(is_text(part) for name in names for part in name):
        raise BacktrailError("A namespace and a dataset must be text, and not empty.")
    try:
        answers = _poll(Server.find(url, token), names, options)
    except BacktrailError as error:
        if not options.log_only:
            raise
        answers = [
            _unanswered(name, str(error), f"The gate does not work. {error}") for name in names
        ]
    if options.log_only:
        return [answer or _warn(replace(answer, _publish=True), LOG_ONLY) for answer in answers]
    return answers


def _poll(server: Server, names: Sequence[Name], options: Options) -> list[Answer]:
    deadline = time.monotonic() + (0 if options.log_only else options.wait)
    heard: dict[Name, Answer] = {}
    pause, announced = FIRST_PAUSE, ""
    while True:
        answers, retry_after = _round(server, names, options, heard)
        shut = [answer for answer in answers if not answer]
        gave_up = options.no_answer == "stop" and any(answer.problem for answer in shut)
        left = deadline - time.monotonic()
        if not shut or gave_up or left <= 0:
            return answers
        if announced != (news := verdict(shut[0])):
            log.warning("Waiting up to %.0f s. %s", left, shut[0])
            announced = news
        time.sleep(min(max(pause, retry_after), left))
        pause = min(pause * 2, LONGEST_PAUSE)


def _round(
    server: Server, names: Sequence[Name], options: Options, heard: dict[Name, Answer]
) -> tuple[list[Answer], float]:
    """Asks about every name, since one that was open may be paused while we wait for another.

    Also gives the seconds for which a busy server asked to be left alone.
    """
    answers = []
    try:
        for batch in protocol.batches(names, options):
            for name, answer in zip(batch, protocol.request(server, batch, options), strict=True):
                heard[name] = answer
                answers.append(_fresh(server, name, answer, options))
    except Unreachable as error:
        rest = names[len(answers) :]
        answers += [_fallback(server, name, options, heard.get(name), str(error)) for name in rest]
        return answers, error.retry_after
    return answers, 0


def _fresh(server: Server, name: Name, answer: Answer, options: Options) -> Answer:
    if not cache.remember(server.url, name, answer) and options.no_answer == "last":
        answer = _warn(answer, "The answer could not be kept. Set BACKTRAIL_CACHE to a folder.")
    if not answer.known:
        answer = _warn(answer, UNKNOWN)
    if options.passes and not answer.open:
        answer = _warn(answer, PASS_IGNORED)
    return replace(answer, _publish=answer.open is True)


def _fallback(
    server: Server, name: Name, options: Options, heard: Answer | None, problem: str
) -> Answer:
    silence = f"No answer from {problem}."
    answer = _unanswered(name, problem, silence)
    if heard is not None and not heard.open:
        # A job that is waiting out a pause is not released by the server's going down.
        return _warn(replace(heard, problem=problem), silence, "It was paused when last asked.")
    if options.no_answer == "go":
        return _warn(replace(answer, _publish=True), "Going on without one, as told.")
    if options.no_answer == "last":
        if kept := cache.recall(server.url, name):
            last, at = kept
            answer = replace(last, problem=problem, _publish=last.open is True)
            answer = _warn(answer, silence, f"Using the last answer, of {at.isoformat()}.")
        else:
            answer = _warn(answer, "No earlier answer is kept.")
    return _warn(answer, OVERRIDE_IGNORED) if options.override and not answer else answer


def _unanswered(name: Name, problem: str, warning: str) -> Answer:
    return _warn(Answer(namespace=name.namespace, dataset=name.dataset, problem=problem), warning)


def _warn(answer: Answer, *warnings: str) -> Answer:
    return replace(answer, _warnings=answer._warnings + warnings)
