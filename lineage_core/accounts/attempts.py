"""Limits the guessing of passwords. The count is in the database, which all processes share."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from math import ceil

from django.utils import timezone
from django.utils.crypto import salted_hmac

from lineage_core import limits
from lineage_core.errors import BacktrailError
from lineage_core.locks import exclusively
from lineage_core.models.accounts import SignInAttempt
from lineage_core.wording import count

WINDOW = timedelta(minutes=limits.SIGN_IN_MINUTES)


class TooManyAttempts(BacktrailError):
    code = "too_many"
    status = 429

    def __init__(self, seconds: float) -> None:
        super().__init__(
            "Too many wrong passwords for this name, or from this address. Try again in "
            f"{count(ceil(seconds / 60), 'minute')}. A sign-in link works meanwhile."
        )
        self.retry_after = ceil(seconds)


@contextmanager
def password_attempt(*, username: str, address: str, known_browser: bool) -> Iterator[None]:
    """Counts against the limits if the block raises.

    A browser that the person has signed in from has a count of its own, which strangers cannot
    use up, even from the same address.
    """
    if known_browser:
        most = {_counter("browser", username): limits.FAILURES_PER_NAME}
    else:
        most = {
            _counter("name", username): limits.FAILURES_PER_NAME,
            _counter("address", address): limits.FAILURES_PER_ADDRESS,
        }
    _refuse_past(most)  # A flood then only reads.
    # Counted before the check, or many guesses at once would all get in under the limit.
    with exclusively("sign-in"):
        _refuse_past(most)
        now = timezone.now()
        SignInAttempt.objects.filter(at__lte=now - WINDOW).delete()
        counted = [SignInAttempt.objects.create(counter=each, at=now).pk for each in most]
    yield
    SignInAttempt.objects.filter(pk__in=counted).delete()


def _refuse_past(most: dict[str, int]) -> None:
    start = timezone.now() - WINDOW
    recent = SignInAttempt.objects.filter(at__gt=start).order_by("-at")
    waits = [
        (attempt.at - start).total_seconds()
        for counter, limit in most.items()
        for attempt in recent.filter(counter=counter)[limit - 1 : limit]
    ]
    if waits:
        raise TooManyAttempts(max(waits))


def _counter(kind: str, value: str) -> str:
    """Hashed, since people type their passwords where the name goes."""
    return salted_hmac(f"backtrail.attempts.{kind}", value, algorithm="sha256").hexdigest()
