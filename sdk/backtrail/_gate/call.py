import logging
from collections.abc import Iterable

from backtrail._gate.answers import Answer, Name
from backtrail._gate.asking import ask, log
from backtrail._gate.options import TIMEOUT, NoAnswer, Options, log_only_from, passes_from


def gate(
    namespace: str,
    dataset: str,
    *,
    wait: float = 0,
    no_answer: NoAnswer = "wait",
    passes: str | Iterable[str] | None = None,
    override: str | None = None,
    log_only: bool | None = None,
    timeout: float = TIMEOUT,
    url: str | None = None,
    token: str | None = None,
) -> Answer:
    """Ask whether a job may publish a dataset. The answer is true if it may.

    Args:
        wait: Seconds to keep asking while it may not; `math.inf` for no limit.
        no_answer: What to do when the server is down. "wait" asks again for as long as `wait`
            allows and "stop" gives up at once; neither publishes. "go" publishes. "last" takes
            the last answer that this machine had, and with none does not publish.
        passes: Passes from replay plans. Default: `BACKTRAIL_PASS`.
        override: A reason to publish in spite of any pause. The server audits it.
        log_only: Log what would have stopped the job, and publish.
            Default: `BACKTRAIL_GATE_LOG_ONLY`.
        timeout: Seconds to allow each request.
        url: The server. Default: `BACKTRAIL_URL`.
        token: Default: `BACKTRAIL_TOKEN`.

    Raises:
        BacktrailError: No server is set, it refuses the request, or the reply is not the gate's.
            `no_answer` does not soften these; in log-only mode they are logged instead.
    """
    options = Options(
        wait=wait,
        no_answer=no_answer,
        timeout=timeout,
        passes=passes_from(passes),
        override=override,
        log_only=log_only_from(log_only),
    )
    [answer] = ask([Name(namespace, dataset)], options, url, token)
    routine = answer and not answer.pauses and not answer._warnings
    log.log(logging.INFO if routine else logging.WARNING, "%s", answer)
    return answer
