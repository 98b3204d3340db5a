"""Valid samples, spoiled by chance."""

import copy
import json

TEXTS = [
    *("", " ", "\0", "\n", "\ud800", "é", "İ", "٣", "²", "\N{PILE OF POO}", '"', "'", "\\", "{x}"),
    *("%s", "*", "^.*$", "[", "[1]", "{}", ".", "..", "../x", "/", ":", "a.b.c.d.e", "x" * 5_000),
    *("-0", "1e999", "1e+999", "1,5", "1.234,5", "9" * 30, "9" * 5_000, "NaN", "inf", "true"),
    *("0000-00-00", "0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59", "2026-02-30"),
    *("31/12/9999 99:99 pm", "2026-03-08 23:59:60", "2026-W01", "2026-13", "http://["),
]
VALUES = [None, True, 0, -1, 2**31, 2**63, 10**400, 0.5, 1e308, float("nan"), float("inf")]
VALUES += [[], {}, [[]], [None], [{}], {"": None}, json.loads("[" * 190 + "]" * 190)]
BYTES = [b"\xff\xfe", b"\xef\xbb\xbf", b"\xff\xff\xff\x7f", b"\xff" * 8, b"\0" * 4, b"\r", b"\x81"]
BYTES += [b",", b";", b"\t", b"\n\n", b"&a ", b"*a", b"<<: ", b"- ", b"!!", b"(", b")", b"[" * 2000]
BYTES += [text.encode(errors="replace") for text in TEXTS]


def by_bytes(random, data):
    data = bytearray(data)
    for _ in range(random.choice([1, 1, 2, 5])):
        at, other = (random.randrange(len(data) + 1) for _ in range(2))
        length, odd = random.choice([1, 2, 8, 40]), random.choice(BYTES)
        match random.randrange(7):
            case 0 | 1:
                data[at : at + 1] = random.randbytes(1)
            case 2:
                data[at:at] = odd
            case 3:
                data[at : at + len(odd[:8])] = odd[:8]
            case 4:
                data[at:at] = data[other : other + length] * random.choice([1, 1, 50])
            case 5:
                del data[at : at + length]
            case 6:
                del data[max(at, other) :]
    return bytes(data)


def by_structure(random, sample):
    """Values are dropped, repeated, wrapped, swapped for odd ones or copied from elsewhere."""
    root = [copy.deepcopy(sample)]
    for _ in range(random.choice([1, 1, 2, 4])):
        places = list(_places(root))
        (holder, key), (donor, its_key) = random.choice(places), random.choice(places)
        match random.randrange(7):
            case 0 if holder is not root:
                del holder[key]
            case 1 if isinstance(holder, list):
                holder.append(copy.deepcopy(holder[key]))
            case 1:
                holder[random.choice(TEXTS)] = holder.pop(key)
            case 2:
                holder[key] = random.choice([[holder[key]], copy.deepcopy(donor[its_key])])
            case 3:
                holder[key] = copy.deepcopy(random.choice(VALUES))
            case _:
                holder[key] = random.choice(TEXTS)
    return root[0]


def by_cells(random, rows):
    """A table keeps its shape, so that it gets past the reader of its format."""
    rows = [list(row) for row in rows]
    for _ in range(random.choice([1, 2, 6])):
        row = random.choice(rows)
        row[random.randrange(len(row))] = random.choice(TEXTS + random.choice(rows))
    return rows


def by_words(random, sql):
    words = sql.split()
    for _ in range(random.choice([1, 2, 4])):
        at, other = (random.randrange(len(words)) for _ in range(2))
        borrowed = words[other : other + random.choice([1, 1, 3, 9])]
        words[at : at + random.randrange(2)] = borrowed * random.choice([1, 1, 1, 30])
    return " ".join(words)


def _places(holder, depth=0):
    for key in holder if isinstance(holder, dict) else range(len(holder)):
        yield holder, key
        if isinstance(holder[key], dict | list) and depth < 20:
            yield from _places(holder[key], depth + 1)
