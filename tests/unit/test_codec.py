import hashlib
import subprocess
import sys

import numpy as np
import polars as pl
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from graphs.analysis import frames
from graphs.analysis.ids import as_ids, pack, union
from graphs.analysis.lookup import ABSENT, Lookup
from graphs.rows import cells, codec, link_blocks, patches, row_blocks
from tests.support.servers import ROOT


def table(**columns):
    rows = pl.DataFrame({frames.field(name): cells for name, cells in columns.items()})
    return rows.cast(pl.String).with_columns(frames.joined(["id"]).alias(frames.KEY))


def fingerprint(rows):
    return row_blocks.pack_rows(rows).fingerprint


def sha256(text):
    return hashlib.sha256(text.encode()).hexdigest()


def test_a_fingerprint_is_what_the_manual_says():
    ids, values = sha256("a\0é\0"), sha256("\0" + "1.5\0")
    expected = "v1:" + sha256(f'[2,{{"id":"{ids}","v":"{values}"}}]')
    assert fingerprint(table(v=["1.5", None], id=["é", "a"], empty=[None, None])) == expected


def test_fingerprints_tell_apart_what_differs():
    tables = [
        table(id=["a"], v=["bc"]),
        table(id=["ab"], v=["c"]),
        table(id=["a"], w=["bc"]),
        table(id=["a", "a"], v=["bc", "bc"]),
        table(id=["a", "b"], v=["x", "y"]),
        table(id=["a", "b"], v=["y", "x"]),
    ]
    assert len(set(map(fingerprint, tables))) == len(tables)


def test_a_row_less_dirties_few_blocks():
    rows = table(id=range(60_000))
    before, after = (
        {block.digest for block in row_blocks.pack_rows(each).blocks}
        for each in (rows, rows.filter(pl.col(frames.KEY) != "12345"))
    )
    assert len(before) > 10
    assert len(after - before) == 1


AWKWARD = ["\ufeff", "\x1f", "\n", "\r", '"', "#", "x^", "é", " ", "0123456789abcdef"]
CELL = st.none() | st.lists(st.sampled_from(AWKWARD), min_size=1, max_size=3).map("".join)
ROWS = st.lists(st.tuples(CELL, CELL), min_size=1, max_size=30)


def of(rows):
    return table(id=[key for key, _ in rows], v=[value for _, value in rows])


def in_order(rows):
    return sorted(rows, key=lambda row: [(cell or "").encode() for cell in row])


@given(ROWS, st.randoms())
def test_rows_come_back_in_order_however_they_are_cut(monkeypatch, rows, random):
    uncut = row_blocks.pack_rows(of(rows))
    with monkeypatch.context() as patch:
        patch.setattr(row_blocks, "KEYS_PER_BLOCK", 3)
        patch.setattr(row_blocks, "CELLS_AT_ONCE", 12)
        packed = row_blocks.pack_rows(of(random.sample(rows, len(rows))))
    stored = [patches.Stored(block.data) for block in packed.blocks]
    read = row_blocks.unpack_rows(packed.blocks, stored, ["id", "v"], ["id"])
    assert read.select(":id", ":v").rows() == in_order(rows)
    assert packed.keys[read[frames.POSITION]].equals(read[frames.KEY])
    assert packed.fingerprint == uncut.fingerprint


@given(st.lists(st.tuples(ROWS, ROWS, st.integers(0, 30)), min_size=1, max_size=3))
def test_a_patch_gives_back_its_block(monkeypatch, cases):
    def block(rows):
        return cells.pack_cells(*cells.cells_of(of(rows).drop(frames.KEY), [len(rows)])).data

    monkeypatch.setattr(patches, "_WORTH_IT", 100)
    later = [old[kept:] + new + old[:kept:2] for old, new, kept in cases]
    bases, blocks = [block(old) for old, _, _ in cases], list(map(block, later))
    stored = list(map(patches.Stored, patches.patches_on(bases, blocks), bases))
    assert list(map(patches.whole, stored)) == blocks
    read = patches.rows_of([*stored, patches.Stored(blocks[0])], [":id", ":v"])
    assert read.rows() == [row for rows in (*later, later[0]) for row in rows]


@given(st.sets(st.text("ab", max_size=9), max_size=200), st.lists(st.text("ab", max_size=9)))
def test_a_lookup_finds_each_key_and_no_other(keys, wanted):
    keys = sorted(keys)
    found = Lookup(pl.Series(keys, dtype=pl.String)).indexes(
        pl.Series(keys + wanted, dtype=pl.String)
    )
    assert found.tolist() == [keys.index(k) if k in keys else ABSENT for k in keys + wanted]


def test_a_frame_comes_back_as_it_went():
    frame = pl.DataFrame({"id": [-3, 5, 5], "n": [2, None, 3], "down": [3, 2, 1], "t": [*"abc"]})
    for each in frame, frame.clear():
        assert_frame_equal(codec.unpack_frame(codec.pack_frame(each)), each)


@given(st.lists(st.tuples(st.integers(0, 49_999_999), st.integers(0, 49_999_999)), max_size=40))
def test_links_come_back_as_they_went(monkeypatch, pairs):
    monkeypatch.setattr(link_blocks, "LINKS_PER_BLOCK", 7)
    links = union(pack(as_ids(child for child, _ in pairs), as_ids(parent for _, parent in pairs)))
    blocks = [
        np.column_stack(link_blocks.unpack_links(block.data))
        + np.array([block.first_child, block.first_parent])
        for block in link_blocks.pack_links(links)
    ]
    assert [tuple(p) for block in blocks for p in block] == sorted(set(pairs))


def test_analysis_imports_without_django():
    modules = [path.stem for path in (ROOT / "graphs/analysis").glob("[a-z]*.py")]
    script = "import sys; sys.modules['django'] = None\n"
    script += "\n".join(f"import graphs.analysis.{module}" for module in modules)
    assert "twin" in modules
    assert subprocess.run([sys.executable, "-c", script], cwd=ROOT).returncode == 0
