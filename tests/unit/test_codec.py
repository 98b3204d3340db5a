import hashlib
import subprocess
import sys

import numpy as np
import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from graphs.analysis import frames
from graphs.analysis.ids import as_ids, pack, union
from graphs.rows import codec
from tests.support.servers import ROOT


def table(**columns):
    rows = pl.DataFrame({frames.field(name): cells for name, cells in columns.items()})
    return rows.cast(pl.String).with_columns(frames.joined(["id"]).alias(frames.KEY))


def test_a_fingerprint_is_what_the_manual_says():
    content = '[["id","v"],2]' + "a\0\0" + "é\0001.5\0"
    expected = "v1:" + hashlib.sha256(content.encode()).hexdigest()
    assert codec.fingerprint(table(v=["1.5", None], id=["é", "a"], empty=[None, None])) == expected


def test_fingerprints_tell_apart_what_differs():
    tables = [
        table(id=["a"], v=["bc"]),
        table(id=["ab"], v=["c"]),
        table(id=["a"], w=["bc"]),
        table(id=["a", "a"], v=["bc", "bc"]),
    ]
    assert len({codec.fingerprint(rows) for rows in tables}) == len(tables)


def test_a_row_less_dirties_few_blocks():
    rows = table(id=range(60_000))
    before, after = (
        {block.digest for block in codec.pack_rows(codec.in_key_order(each))}
        for each in (rows, rows.filter(pl.col(frames.KEY) != "12345"))
    )
    assert len(before) > 10
    assert len(after - before) == 1


@given(st.lists(st.tuples(st.integers(0, 49_999_999), st.integers(0, 49_999_999)), max_size=40))
def test_links_come_back_as_they_went(monkeypatch, pairs):
    monkeypatch.setattr(codec, "LINKS_PER_BLOCK", 7)
    links = union(pack(as_ids(child for child, _ in pairs), as_ids(parent for _, parent in pairs)))
    blocks = [
        codec.unpack_links(block.data, block.first_child, block.first_parent)
        for block in codec.pack_links(links)
    ]
    assert [tuple(p) for block in blocks for p in np.column_stack(block)] == sorted(set(pairs))


def test_analysis_imports_without_django():
    modules = [path.stem for path in (ROOT / "graphs/analysis").glob("[a-z]*.py")]
    script = "import sys; sys.modules['django'] = None\n"
    script += "\n".join(f"import graphs.analysis.{module}" for module in modules)
    assert "twin" in modules
    assert subprocess.run([sys.executable, "-c", script], cwd=ROOT).returncode == 0
