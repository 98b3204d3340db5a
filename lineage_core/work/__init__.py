"""Durable background work: the database is the truth, and the queue a doorbell.

A `Work` row is written with whatever it is about, and a worker is rung for after the commit. The
worker claims the row by conditional update and holds a lease while it runs. Workers also look for
rows each second, so a lost message or a dead worker only delays the work. It follows that a task
can run twice, and must be repeatable.
"""

from lineage_core.work.attempts import MAX_ATTEMPTS, NotYet
from lineage_core.work.leases import Lease
from lineage_core.work.queueing import (
    run_here,
    start_what_is_due,
    work_enqueue,
    work_ensure,
    working_here,
)
from lineage_core.work.registry import (
    ANSWERS,
    BULK,
    DELIVERIES,
    About,
    Lane,
    draining_task,
    durable_task,
    periodic_task,
)

__all__ = [
    "ANSWERS",
    "BULK",
    "DELIVERIES",
    "MAX_ATTEMPTS",
    "About",
    "Lane",
    "Lease",
    "NotYet",
    "draining_task",
    "durable_task",
    "periodic_task",
    "run_here",
    "start_what_is_due",
    "work_enqueue",
    "work_ensure",
    "working_here",
]
