"""The tasks that there are, and the lanes that they run in."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, NamedTuple, TypeVar

F = TypeVar("F", bound=Callable[..., None])


class Lane:
    """Threads of each worker that only some tasks use, so that no kind of work starves another."""

    def __init__(self, threads: int) -> None:
        self.threads = threads
        self.free = threading.BoundedSemaphore(threads)

    @property
    def tasks(self) -> list[str]:
        return [name for name, task in tasks.items() if task.lane is self]


ANSWERS = Lane(2)  # Someone is waiting.
BULK = Lane(2)  # Each may hold a whole run in memory.
DELIVERIES = Lane(4)  # They mostly wait for other servers.


class About(NamedTuple):
    """A piece of work in words, which hold no cell, and the page of what it concerns."""

    title: str
    path: str


def _nothing(**arguments: Any) -> None:
    pass


@dataclass(frozen=True)
class Task:
    """`about` and `on_discard` take the work's arguments."""

    function: Callable[..., None]
    lane: Lane
    about: Callable[..., About]
    on_discard: Callable[..., None] | None = _nothing
    """None if what it was to do would still be owed, so that it can only be retried."""
    drains: bool = False
    every: timedelta | None = None


tasks: dict[str, Task] = {}


def durable_task(
    lane: Lane, about: Callable[..., About], *, on_discard: Callable[..., None] = _nothing
) -> Callable[[F], F]:
    """Register `function(lease, **arguments)` as the task of its module and name."""
    return _registering(lane=lane, about=about, on_discard=on_discard)


def draining_task(about: Callable[[], About], lane: Lane | None = None) -> Callable[[F], F]:
    """Register a task that does all there is of something, one at a time. See `work_ensure`."""
    return _registering(lane=lane or Lane(1), about=about, on_discard=None, drains=True)


def periodic_task(about: Callable[[], About], *, every: timedelta) -> Callable[[F], F]:
    """Register a draining task that the sweeper starts by the clock.

    Its last row is the schedule, so a restart neither skips a turn nor adds one.
    """
    return _registering(lane=Lane(1), about=about, drains=True, every=every)


def lanes() -> set[Lane]:
    return {task.lane for task in tasks.values()}


def _registering(**fields: Any) -> Callable[[F], F]:
    def register(function: F) -> F:
        tasks[f"{function.__module__}.{function.__name__}"] = Task(function, **fields)
        return function

    return register
