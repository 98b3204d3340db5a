"""Stores the profiles of runs, and reads their frames only as they are needed."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property

import polars as pl

from graphs.models import Run, StoredProfile
from graphs.rows.codec import to_parquet

Frames = Mapping[str, pl.DataFrame]


class StoredProfiles:
    def __init__(self, runs: Sequence[str], kind: str, compute: Callable[[str], Frames]) -> None:
        self._runs, self._compute = runs, compute
        self._kind = hashlib.sha256(kind.encode()).hexdigest()

    def __call__(self, run_id: str) -> Frames:
        if run_id not in self._loaded:
            frames = self._loaded[run_id] = self._compute(run_id)
            told = {"run": Run.objects.get(uid=run_id), "kind": self._kind}
            StoredProfile.objects.bulk_create(
                [
                    StoredProfile(name=name, data=to_parquet(f), **told)
                    for name, f in frames.items()
                ],
                ignore_conflicts=True,
            )
        return self._loaded[run_id]

    @cached_property
    def _loaded(self) -> dict[str, Frames]:
        found: dict[str, dict[str, bytes]] = defaultdict(dict)
        stored = StoredProfile.objects.filter(run__uid__in=self._runs, kind=self._kind)
        for run_id, name, data in stored.values_list("run__uid", "name", "data"):
            found[run_id][name] = bytes(data)
        return {run_id: _Packed(frames) for run_id, frames in found.items()}


class _Packed(Frames):
    def __init__(self, data: dict[str, bytes]) -> None:
        self._data, self._read = data, dict[str, pl.DataFrame]()

    def __getitem__(self, name: str) -> pl.DataFrame:
        if name not in self._read:
            self._read[name] = pl.read_parquet(self._data[name])
        return self._read[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._data)

    def __len__(self) -> int:
        return len(self._data)
