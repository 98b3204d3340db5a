"""Spreads work over the cores. It pays only for native code that lets go of the interpreter."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import polars as pl

T = TypeVar("T")
R = TypeVar("R")

_MOST = 4  # Each holds a share of a table in memory.


def on_cores(function: Callable[[T], R], items: Iterable[T], *, worth_it: bool = True) -> list[R]:
    """In order; so the error that it raises is the first item's that has one."""
    if not worth_it:
        return [function(item) for item in items]
    with ThreadPoolExecutor(min(pl.thread_pool_size(), _MOST), "cores") as pool:
        return list(pool.map(function, items))
