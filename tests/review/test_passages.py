"""Text is known again however it is cut, and nothing else is."""

from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from differential.model.change import Span
from differential.review import pairing
from differential.review.passages import HunkText, passages_of, rescoped

SIZE = 8
CUTS = st.sets(st.integers(1, SIZE - 1))
LINES = [b"line %d\n" % number for number in range(SIZE)]


def cut(lines, cuts):
    """An insertion between two lines, in pieces. Each is named by its range."""
    edges = [0, *sorted(cuts), len(lines)]
    pieces = [HunkText(f"{a}:{b}", "run", Span(1, 1, 1 + a, 1 + b), "") for a, b in pairwise(edges)]
    return passages_of("a.py", b"top\nend\n", b"".join([b"top\n", *lines, b"end\n"]), pieces)


def recognise(present, earlier):
    return pairing.recognise(present, earlier, texts={})  # The base is the same, so it is not looked at.


def numbers(names):
    return {number for name in names for number in range(*map(int, name.split(":")))}


@given(CUTS, CUTS, st.data())
def test_a_piece_of_another_cut_is_known_exactly_when_all_its_lines_were_marked(first, second, data):
    earlier, present = cut(LINES, first), cut(LINES, second)
    marked = data.draw(st.sets(st.sampled_from(sorted(earlier))))
    known = recognise(present, [earlier[name] for name in marked])
    assert set(known) == {name for name in present if numbers([name]) <= numbers(marked)}


@given(CUTS, CUTS, st.integers(0, SIZE - 1))
def test_an_edited_line_is_never_known(first, second, edited):
    lines = [b"other\n" if number == edited else line for number, line in enumerate(LINES)]
    assert edited not in numbers(recognise(cut(lines, second), cut(LINES, first).values()))
    assert len(recognise(cut(lines, first), cut(LINES, first).values())) == len(first)


def test_lines_in_another_order_are_not_known():
    assert not recognise(cut(LINES[::-1], []), cut(LINES, []).values())


def test_a_piece_is_read_only_if_all_that_it_came_from_was():
    first, second = cut(LINES, [4]).values()
    (whole,) = recognise(cut(LINES, []), [first, second._replace(read=False)]).values()
    assert not whole.read


def test_a_run_is_known_when_the_scope_of_its_first_hunk_is_no_longer_among_its_own():
    old, new = b"top\na\nb\nend\n", b"top\nc\nend\n"
    halves = [HunkText("h0", "old_name", Span(1, 2, 1, 1), ""), HunkText("h1", "new_name", Span(2, 3, 1, 2), "")]
    present = passages_of("a.rs", old, new, [HunkText("h0", "new_name", Span(1, 3, 1, 2), "")])
    earlier = rescoped(passages_of("a.rs", old, new, halves).values(), present.values(), {"a.rs": (old, new)})
    assert list(recognise(present, earlier)) == ["h0"]
