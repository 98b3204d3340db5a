"""The flags of every command that asks the gate."""

from argparse import ArgumentParser, Namespace

from backtrail._gate.options import NO_ANSWER, TIMEOUT, Options, log_only_from, passes_from


def add_to(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--wait",
        type=float,
        default=0,
        metavar="SECONDS",
        help="keep asking this long while the gate is shut; inf for no limit (default: ask once)",
    )
    parser.add_argument(
        "--no-answer",
        choices=NO_ANSWER,
        default="wait",
        help="when the server is down: ask again while --wait lasts, then stop (the default); "
        "stop at once; go on; or use the last answer",
    )
    parser.add_argument(
        "--pass",
        action="append",
        dest="passes",
        metavar="PASS",
        help="a pass from a replay plan; may be repeated (default: BACKTRAIL_PASS)",
    )
    parser.add_argument(
        "--override", metavar="REASON", help="publish in spite of any pause; this is audited"
    )
    parser.add_argument(
        "--log-only",
        action="store_true",
        default=None,
        help="say what would have stopped, and go on (default: BACKTRAIL_GATE_LOG_ONLY)",
    )
    parser.add_argument(
        "--timeout",
        type=float,
        default=TIMEOUT,
        metavar="SECONDS",
        help="for each request (default: %(default)g)",
    )


def options(flags: Namespace) -> Options:
    return Options(
        wait=flags.wait,
        no_answer=flags.no_answer,
        timeout=flags.timeout,
        passes=passes_from(flags.passes),
        override=flags.override,
        log_only=log_only_from(flags.log_only),
    )
