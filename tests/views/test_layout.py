"""The layout that `show` and the page share."""

from itertools import groupby

import pytest
from hypothesis import given
from hypothesis import strategies as st

from differential.views.highlight import changed_words
from differential.views.index import Index
from differential.views.layout import Block, Layout
from differential.views.rows import CodeLine, DiffRows, NoteLine
from tests.views.sample import Edit, build, filler

# Unchanged lines before an edit, its removed and added lines, and its group.
EDITS = st.tuples(
    st.sampled_from([0, 0, 0, 1, 2, 3, 7, 8, 20]), st.integers(0, 7), st.integers(0, 7), st.integers(1, 3)
)


@given(st.lists(EDITS.filter(lambda edit: edit[1] or edit[2]), min_size=1, max_size=14), st.integers(0, 5))
def test_each_line_is_drawn_as_what_it_is_and_each_hunk_once(edits, context):
    parts = []
    for at, (before, old, new, group) in enumerate(edits):
        parts += [filler(before, f"same{at}"), Edit(filler(old, f"old{at}"), filler(new, f"new{at}"), group)]
    plan, texts = build({"a.py": [*parts, filler(2, "same")]}, [("A", "close"), ("B", "close"), ("C", "close")])
    index = Index(plan)
    old, new = (side.decode().splitlines() for side in texts["a.py"])
    own = []
    for group in plan.groups:
        blocks = Layout(index).blocks(index.in_group[group.id], context)
        wholes = [whole for block in blocks for whole in {index.git_span(hunk) for hunk in block.hunks}]
        assert len(wholes) == len(set(wholes))  # Pieces of one of git's hunks are never in two blocks.
        for block in blocks:
            numbers = []
            for row in DiffRows(index, texts).of(block):
                if isinstance(row, CodeLine):
                    own += [row.hunk.id] if row.opens and not row.aside else []
                    text = "".join(segment.text for segment in row.fragments)
                    assert text.startswith({" ": "same", "-": "old", "+": "new", "~": "new"}[row.sign])
                    assert row.old is None or old[row.old - 1] == text
                    assert row.new is None or new[row.new - 1] == text
                    numbers += [row.new] if row.new else []
                elif isinstance(row, NoteLine) and row.kind == "elided":
                    numbers.append(None)
            for run in (list(run) for is_gap, run in groupby(numbers, lambda n: n is None) if not is_gap):
                assert run == list(range(run[0], run[-1] + 1))
            lines = [row for row in DiffRows(index, texts).of(block) if isinstance(row, CodeLine)]
            for hunk in block.hunks:  # Each keeps its context, unless the file ends first.
                at = [number for number, line in enumerate(lines) if line.hunk is hunk]
                assert len(at) == hunk.size
                assert at[0] >= min(context, hunk.span.new_start)
                assert len(lines) - at[-1] - 1 >= min(context, len(new) - hunk.span.new_stop)
    assert sorted(own) == sorted(index.hunks)


def test_blocks_follow_the_reading_order_not_the_line_order():
    plan, _ = build({"a.py": [Edit("a\n", "b\n"), filler(20), Edit("c\n", "d\n")]})
    assert [block.hunks[0].id for block in Layout(Index(plan)).blocks(plan.hunks[::-1])] == ["h1", "h0"]


def test_a_fold_stands_after_the_block_of_its_exemplar():
    files = {
        "a.py": [Edit("a\n", "b\n", name="one")],
        "b.py": [Edit("c\n", "d\n", name="two")],
        "c.py": [Edit("a\n", "b\n", repeats="one"), Edit("c\n", "d\n", repeats="two")],
    }
    plan, _ = build(files, [("Sweeps", "skim")])
    entries = Layout(Index(plan)).entries(plan.hunks)
    assert [(isinstance(entry, Block), entry.hunks[0].id) for entry in entries] == [
        (True, "h0"),
        (False, "h2"),
        (True, "h1"),
        (False, "h3"),
    ]


def segments(path, *parts):
    plan, texts = build({path: parts})
    index = Index(plan)
    rows = [row for block in Layout(index).blocks(plan.hunks) for row in DiffRows(index, texts).of(block)]
    return [row.fragments for row in rows if isinstance(row, CodeLine) and row.hunk]


@pytest.mark.parametrize(
    ("path", "opening", "closing", "syntax"),
    [("a.py", 'def f():\n    """Docs\n', '    """\n', "string"), ("a.c", "/*\n", "*/\n", "comment")],
)
def test_colour_knows_a_string_or_comment_that_starts_far_above(path, opening, closing, syntax):
    inside, after = Edit("", "if in doubt\n"), Edit("", "if (x) {}\n")
    first, second = segments(path, opening, filler(30), inside, filler(30), closing, filler(30), after)
    assert {segment.syntax for segment in first} == {syntax}
    assert second[0][:2] == ("if", "keyword")


@pytest.mark.parametrize(
    ("old", "new", "drawn"),
    [
        (b"a\r\n", b"b\r\n", ["a", "b"]),
        (b"a\n", b"a\r\n", ["a", "a\\r"]),
        (b"caf\xe9\n", b"caf\xe8\n", ["caf\\xe9", "caf\\xe8"]),
        (b"a\n", "a\x0cb\rc\u2028d\n".encode(), ["a", "a\\x0cb\\rc\\u2028d"]),
    ],
)
def test_a_change_that_is_hard_to_see_is_spelt_out(old, new, drawn):
    assert ["".join(segment.text for segment in line) for line in segments("a.py", Edit(old, new))] == drawn


def test_a_removal_and_the_addition_after_it_are_compared():
    lines = segments("a.txt", Edit("timeout = 30\n", ""), Edit("", "timeout = 3000\n"))
    assert [[segment.text for segment in line if segment.changed] for line in lines] == [["30"], ["3000"]]


@pytest.mark.parametrize(
    ("old", "new", "removed", "added"),
    [
        ("x = fetch_user(id, 30)", "x = load_user(id, 3000)", ["fetch_user", "30"], ["load_user", "3000"]),
        ("if a < b:", "if a <= b:", [], ["="]),
        ("one two three\nfour five", "one two\nthree new four five", [], ["new"]),
        ("  return x", "    return x", ["  "], ["    "]),
        ("import something", "raise Failure(reason)", [], []),
    ],
)
def test_changed_words(old, new, removed, added):
    sides = old.split("\n"), new.split("\n")
    marked = [
        [line[start:stop] for line, marks in zip(lines, side, strict=True) for start, stop in marks]
        for lines, side in zip(sides, changed_words(*sides), strict=True)
    ]
    assert marked == [removed, added]
