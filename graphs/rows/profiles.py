"""Stores the profiles of runs, and reads their frames only as they are needed."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, cached_property

import polars as pl
from django.db import transaction

from graphs.models import Run, StoredProfile
from graphs.rows.codec import pack_frame, unpack_frame
from graphs.rows.gone import gone

Frames = Mapping[str, pl.DataFrame]


class StoredProfiles:
    def __init__(self, runs: Sequence[str], kind: str, compute: Callable[[str], Frames]) -> None:
        self._compute, self._kind = compute, hashlib.sha256(kind.encode()).hexdigest()
        self._stored = StoredProfile.objects.filter(run__uid__in=runs, kind=self._kind)
        self._data = cache(self._fetch)

    def __call__(self, run_id: str) -> Frames:
        if run_id not in self._known:
            frames = self._known[run_id] = self._compute(run_id)
            told = {"run": Run.objects.get(uid=run_id), "kind": self._kind}
            rows = [StoredProfile(name=n, data=pack_frame(f), **told) for n, f in frames.items()]
            with transaction.atomic():
                StoredProfile.objects.bulk_create(rows, ignore_conflicts=True)
        return self._known[run_id]

    @cached_property
    def _known(self) -> dict[str, Frames]:
        names = defaultdict(list)
        for run_id, name in self._stored.values_list("run__uid", "name"):
            names[run_id].append(name)
        return {run: _Lazy(run, found, self._data) for run, found in names.items()}

    def _fetch(self, name: str) -> dict[str, bytes]:
        """For all the runs at once: whoever wants one will want the rest."""
        found = self._stored.filter(name=name).values_list("run__uid", "data")
        return {run_id: bytes(data) for run_id, data in found}


class _Lazy(Frames):
    def __init__(self, run: str, names: list[str], data: Callable[[str], dict[str, bytes]]) -> None:
        self._names = names
        self._run, self._data, self._read = run, data, cache(self._frame)

    def _frame(self, name: str) -> pl.DataFrame:
        if name not in self._names:
            raise KeyError(name)
        if self._run not in self._data(name):
            raise gone(run__parent=self._run)
        return unpack_frame(self._data(name)[self._run])

    def __getitem__(self, name: str) -> pl.DataFrame:
        return self._read(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)
