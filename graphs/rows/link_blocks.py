"""Links to blocks, and back."""

from dataclasses import dataclass

import numpy as np

from graphs.analysis.ids import Ids, unpack
from graphs.rows import codec

LINKS_PER_BLOCK = 16_384


@dataclass(frozen=True)
class PackedLinks(codec.Payload):
    first_child: int
    last_child: int
    first_parent: int
    last_parent: int


def pack_links(links: Ids) -> list[PackedLinks]:
    """Steps between neighbours compress to almost nothing where a stage keeps its input's order."""
    packed = []
    for start in range(0, len(links), LINKS_PER_BLOCK):
        children, parents = unpack(links[start : start + LINKS_PER_BLOCK])
        bounds = [int(n) for n in (children[0], children[-1], parents.min(), parents.max())]
        parts = [
            *codec.to_planes(np.diff(children, prepend=bounds[0])),
            *codec.to_planes(np.diff(parents, prepend=bounds[2])),
        ]
        packed.append(PackedLinks(codec.digest_of(parts), codec.compress(parts), *bounds))
    return packed


def unpack_links(data: bytes) -> tuple[Ids, Ids]:
    """Children and parents, counted from the block's first of each."""
    steps = codec.decompress(data)
    children, parents = map(codec.from_planes, (steps[: len(steps) // 2], steps[len(steps) // 2 :]))
    return np.cumsum(children, out=children), np.cumsum(parents, out=parents)
