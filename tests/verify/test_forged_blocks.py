"""Forge proofs of moves, renames, copies and removals. Each is false in one way, and one condition rejects it."""

from dataclasses import replace

import pytest

from bench.corpus import classified
from differential.analyse.workers import Workers
from differential.model.change import NEW, OLD, Span
from differential.model.proof import Copy, Format, Move, Original, Removal, Rename, Site
from differential.policy.roles import rank_of
from differential.verify.proofs import failed_proofs
from tests.classify.planning import Texts
from tests.verify.forging import Forgery, assert_only, new, old

# Moves

BLOCK = "if a:\n    b('x y')\n    c(30)\n    d()\ne()\n"
WHOLE = (Span(0, 5, 0, 5),)
INSIDE = old(1, 4), new(1, 4, file=1)


def moved(landed=BLOCK, origin="a.py", landing="b.py"):
    return Forgery({origin: BLOCK}, {landing: landed})


@pytest.mark.parametrize(
    ("landed", "words"),
    [
        (BLOCK, None),
        (BLOCK.replace("x y", "x  y"), "lines differ"),
        (BLOCK.replace("    d", "d"), "lines differ"),
    ],
)
def test_a_move_with_other_lines(landed, words):
    assert_only(words, moved(landed).faults(Move(0, 1, WHOLE), *INSIDE))


def test_a_move_that_gains_a_blank_line():
    change = moved(BLOCK.replace("    c", "\n    c"))
    assert_only(None, change.faults(Move(0, 1, (Span(0, 5, 0, 6),)), old(1, 4), new(1, 5, file=1)))


def test_a_move_to_another_depth():
    deeper = "def f():\n" + "".join("    " + line for line in BLOCK.splitlines(keepends=True))
    assert_only(None, moved(deeper).faults(Move(0, 1, (Span(0, 5, 1, 6),)), old(1, 4), new(2, 5, file=1)))


@pytest.mark.parametrize("order", [(0, 1, 2, 3), (0, 2, 1, 3)])
def test_a_move_that_swaps_two_lines(order):
    change = Forgery({"a.py": "a()\nb()\nc()\nd()\n"}, {"b.py": "a()\nc()\nb()\nd()\n"})
    spans = [Span(0, 1, 0, 1), Span(1, 2, 2, 3), Span(2, 3, 1, 2), Span(3, 4, 3, 4)]
    move = Move(0, 1, tuple(spans[at] for at in order))
    assert_only("another order", change.faults(move, old(1, 3), new(1, 3, file=1)))


@pytest.mark.parametrize("edge", [old(0), old(4), new(0, file=1), new(4, file=1)])
def test_a_move_that_skips_an_edge(edge):
    assert_only("does not show", moved().faults(Move(0, 1, WHOLE), *INSIDE, edge))


def test_a_move_whose_origin_is_all_listed():
    assert_only("does not show", moved().set(old(0, 5), listed=True).faults(Move(0, 1, WHOLE), new(1, 4, file=1)))


def test_a_move_whose_edge_is_listed_without_its_context():
    assert_only("does not show", moved().set(old(0), listed=True).faults(Move(0, 1, WHOLE), *INSIDE))


@pytest.mark.parametrize(("origin", "landing"), [("a_test.py", "b.py"), ("a.py", "b_test.py")])
def test_a_move_between_code_and_tests(origin, landing):
    assert_only("may not vouch", moved(BLOCK, origin, landing).faults(Move(0, 1, WHOLE), *INSIDE))


@pytest.mark.parametrize(
    ("kept", "words"), [("    c(30)\n", "did not leave"), ("}\n", None)], ids=["a statement", "a bracket"]
)
@pytest.mark.parametrize("side", [OLD, NEW])
def test_a_move_of_a_line_that_git_keeps(side, kept, words):
    block = "a()\nif (b) {\n    c(30)\n}\nd()\n"
    before, after = {"a.js": block, "b.js": "x\n"}, {"a.js": "x\n", "b.js": block}
    if side == OLD:
        after["a.js"] = kept
    else:
        before["b.js"] = kept
    assert_only(words, Forgery(before, after).faults(Move(0, 1, WHOLE), *INSIDE))


@pytest.mark.parametrize(("first_skipped", "words"), [(2, None), (1, "does not show")])
@pytest.mark.parametrize("first_line", ["kept by git", "skipped as format"])
def test_the_first_line_to_show_is_the_first_that_only_the_move_accounts_for(first_line, first_skipped, words):
    block = "a()\nb()\nc()\nd()\ne()\n"
    change = Forgery({"a.py": block}, {"a.py": "a()\n" if first_line == "kept by git" else "a( )\n", "b.py": block})
    change.set(old(0), new(0), evidence=Format(Site(0, (Span(0, 1, 0, 1),))))
    assert_only(words, change.faults(Move(0, 1, WHOLE), old(first_skipped, 4), new(2, 4, file=1)))


def test_one_origin_for_two_landings():
    change = Forgery({"a.py": BLOCK}, {"b.py": BLOCK, "c.py": BLOCK}).set(*INSIDE, evidence=Move(0, 1, WHOLE))
    assert_only("counted twice", change.faults(Move(0, 2, WHOLE), new(1, 4, file=2)))


@pytest.mark.parametrize(
    ("drawn", "words"),
    [("as removed", None), ("not at all", "not cover"), ("in a list", "not cover"), ("from elsewhere", "not cover")],
)
def test_a_move_that_skips_the_old_line_of_an_edit(drawn, words):
    change = moved(BLOCK.replace("30", "3000"))
    version = change.files[1].new if drawn == "from elsewhere" else change.files[0].old
    original = None if drawn == "not at all" else Original("base", version, 2, 3)
    change.set(new(2, file=1), original=original, listed=drawn == "in a list")
    move = Move(0, 1, (Span(0, 2, 0, 2), Span(3, 5, 3, 5)))
    assert_only(words, change.faults(move, old(1, 4), new(1, file=1), new(3, file=1)))


def test_a_move_whose_old_line_is_drawn_by_a_hunk_that_is_skipped():
    change = moved(BLOCK.replace("    c(30)\n", ""))
    change.set(new(1, file=1), original=Original("base", change.files[0].old, 2, 3))
    move = Move(0, 1, (Span(0, 2, 0, 2), Span(3, 5, 2, 4)))
    assert_only("not cover", change.faults(move, old(1, 4), new(1, 3, file=1)))


@pytest.mark.parametrize(
    ("middle", "indented", "words"),
    [
        ("c()\n", "  c()\n", None),
        ("c()\n", "\n  c()\n", None),
        ("`c`\n", "  `c`\n", None),
        ("c()\n", "    c()\n", "same amount"),
        ("c()\n", "c(  )\n", "same amount"),
    ],
)
def test_code_that_is_indented_in_place(middle, indented, words):
    change = Forgery({"a.js": f"a();\n{middle}d();\n"}, {"a.js": f"  a();\n{indented}  d();\n"})
    assert_only(words, change.faults_in_place())


def test_code_that_is_dedented_in_place():
    change = Forgery({"a.js": "  a();\n  `b`;\n  c();\n"}, {"a.js": "a();\n`b`;\nc();\n"})
    assert_only(None, change.faults_in_place())


def test_a_move_to_another_place_may_be_laid_out_anew():
    assert_only(None, moved(BLOCK.replace("d()", "d( )")).faults(Move(0, 1, WHOLE), *INSIDE))


# Renames


@pytest.mark.parametrize(
    ("shown", "skipped", "proof", "words"),
    [
        ("lib/a.py src/a.py", "lib/x/b.py src/x/b.py", Rename(1, 0), None),
        ("lib/a.py src/a.py", "lib/b.py src/c.py", Rename(1, 0), "does not change folder"),
        ("lib/a.py src/a.py", "old/b.py src/b.py", Rename(1, 0), "does not change folder"),
        ("lib/a.py src/a.py", "lib/b.py src/c.py", Rename(0, 0), "another file"),
        ("lib/a.py src/a.py", "lib/b.py src/b.py", Rename(1, 1), "not read"),
        ("lib/a_test.py src/a_test.py", "lib/b.py src/b.py", Rename(1, 0), "may not vouch"),
        ("lib/a.py tests/a.py", "lib/b.py tests/b.py", Rename(1, 0), "role changes"),
    ],
)
def test_a_rename(repo, shown, skipped, proof, words):
    moves = dict(each.split() for each in (shown, skipped))
    before = {path: f"{path}\n" * 9 for path in moves}
    repo.change(before, dict.fromkeys(before) | {moves[path]: text for path, text in before.items()})
    made = classified(repo.path, "main", "topic")
    proof = Rename(made.hunks[proof.file].path, made.hunks[proof.exemplar].path)
    forged = replace(made, hunks=(replace(made.hunks[0], evidence=None), replace(made.hunks[1], evidence=proof)))
    with Workers(made.change.files) as workers:
        failures = failed_proofs(forged, workers, Texts({}, {}), rank_of)
    assert_only(words, [fault for failure in failures for fault in failure.faults])


# Copies

SOURCE = "begin(card)\ncheck(30, 'x y')\nbill(card)\nlog(user)\nend()\n"


def copied(copy=SOURCE, source="a.py"):
    """The change, and a proof that all of its first file is a copy."""
    change = Forgery({source: SOURCE}, {source: SOURCE, "b.py": copy})
    [version] = change.codebase.base_files(bool)
    return change, Copy(new(0, copy.count("\n")), Original("base", version, 0, 5), WHOLE)


@pytest.mark.parametrize(("copy", "words"), [(SOURCE, None), (SOURCE.replace("x y", "x  y"), "lines differ")])
def test_a_copy_with_other_lines(copy, words):
    change, proof = copied(copy)
    assert_only(words, change.faults(proof, new(1, 4)))


def test_a_copy_of_a_test():
    change, proof = copied(source="a_test.py")
    assert_only("may not vouch", change.faults(proof, new(1, 4)))


def test_a_copy_of_itself_as_if_it_were_in_the_base():
    change, proof = copied()
    itself = Original("head", change.files[0].new, 0, 5)
    assert_only("not in the base", change.faults(replace(proof, original=itself), new(1, 4)))


def test_a_copy_of_itself():
    change, proof = copied()
    itself = Original("head", change.files[0].new, 0, 5, file=0)
    assert_only("original is not read", change.faults(replace(proof, original=itself), new(1, 4)))


@pytest.mark.parametrize(("shown", "words"), [(SOURCE, None), (SOURCE.replace("30", "60"), "original is not read")])
def test_a_copy_of_new_lines_that_are_read(shown, words):
    change = Forgery({}, {"a.py": SOURCE, "b.py": shown})
    original = Original("head", replace(change.files[1].new, data=SOURCE.encode()), 0, 5, file=1)
    assert_only(words, change.faults(Copy(new(0, 5), original, WHOLE), new(1, 4)))


@pytest.mark.parametrize("order", [(0, 1, 2, 3), (0, 2, 1, 3)])
def test_a_copy_that_swaps_two_lines(order):
    change, proof = copied(SOURCE.replace("bill(card)\nlog(user)", "log(user)\nbill(card)"))
    spans = [Span(0, 2, 0, 2), Span(2, 3, 3, 4), Span(3, 4, 2, 3), Span(4, 5, 4, 5)]
    assert_only("another order", change.faults(replace(proof, stretches=tuple(spans[at] for at in order)), new(1, 4)))


@pytest.mark.parametrize("skipped", [new(0, 4), new(1, 5)])
def test_a_copy_that_skips_an_edge(skipped):
    change, proof = copied()
    assert_only("an edge", change.faults(proof, skipped))


def test_a_copy_whose_added_line_is_skipped_for_another_reason():
    change = Forgery(
        {"a.py": SOURCE, "b.py": "undo( )\n"}, {"a.py": SOURCE, "b.py": SOURCE.replace("log", "undo()\nlog")}
    )
    change.set(old(0), new(3), evidence=Format(Site(0, (Span(0, 1, 3, 4),))))
    proof = Copy(new(0, 6), copied()[1].original, (Span(0, 3, 0, 3), Span(3, 5, 4, 6)))
    assert_only("a difference", change.faults(proof, new(1, 3), new(4)))


@pytest.mark.parametrize(("drawer", "words"), [(new(0), None), (new(1), "left out"), (new(9), "left out")])
def test_a_copy_that_leaves_out_a_line(drawer, words):
    change, proof = copied(SOURCE.replace("check(30, 'x y')\n", ""))
    change.set(drawer, original=replace(proof.original, first=1, stop=2))
    assert_only(words, change.faults(replace(proof, stretches=(Span(0, 1, 0, 1), Span(2, 5, 1, 4))), new(1, 3)))


@pytest.mark.parametrize(
    ("name", "new_name", "drawn", "words"),
    [
        ("card", "bank", (0, 0), None),
        ("card", "bank", (4, 0), "rename is not shown"),
        ("card", "bank", (0, 4), "rename is not shown"),
        ("card", "user", (0, 0), "two names one"),
        ("card", "3000", (0, 0), "no name"),
    ],
)
def test_a_copy_with_a_rename(name, new_name, drawn, words):
    change, proof = copied(SOURCE.replace(name, new_name))
    change.set(new(drawn[NEW]), original=replace(proof.original, first=drawn[OLD], stop=drawn[OLD] + 1))
    assert_only(words, change.faults(replace(proof, renames=((name.encode(), new_name.encode()),)), new(1, 4)))


# Removals

KEPT = "KEPT = 1\n"
LEGACY = "def legacy(order):\n    check(order)\n    pay(order)\n"
UNUSED = Removal(0, 1, 4, (1,), "legacy")
NOT_WHOLE = "not inside a whole"


def removed(text=LEGACY, path="a.py", left="", others=None):
    return Forgery({path: KEPT + text} | (others or {}), {path: KEPT + left} | (others or {}))


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({}, None),
        ({"name": "unheard_of"}, NOT_WHOLE),
        ({"name": ""}, NOT_WHOLE),
        ({"name": "a.py"}, NOT_WHOLE),
        ({"headers": (1, 2)}, "header is not read"),
    ],
)
def test_a_removal_of_something_else_than_it_says(changes, words):
    assert_only(words, removed().faults(replace(UNUSED, **changes), old(2, 4)))


def test_a_removal_of_what_head_still_names():
    assert_only("still names", removed(others={"b.py": "legacy(1)\n"}).faults(UNUSED, old(2, 4)))


def test_a_removal_whose_search_of_head_stops():
    change = removed()
    change.codebase.names_in_use = lambda _: 1 / 0
    assert_only("stopped", change.faults(UNUSED, old(2, 4)))


def test_a_removal_of_a_test():
    assert_only("is a test", removed(path="a_test.py").faults(UNUSED, old(2, 4)))


@pytest.mark.parametrize("name", ["main", "__getattr__"])
def test_a_removal_of_what_runs_without_being_named(name):
    assert_only(NOT_WHOLE, removed(LEGACY.replace("legacy", name)).faults(replace(UNUSED, name=name), old(2, 4)))


def test_a_removal_of_a_decorated_function():
    assert_only(NOT_WHOLE, removed("@route\n" + LEGACY).faults(Removal(0, 1, 5, (1, 2), "legacy"), old(3, 5)))


def test_a_removal_of_a_statement():
    assert_only(NOT_WHOLE, removed(LEGACY.replace("def", "if")).faults(UNUSED, old(2, 4)))


def test_a_removal_that_takes_the_next_statement_along():
    assert_only(NOT_WHOLE, removed(LEGACY + "start()\n").faults(replace(UNUSED, stop=5), old(2, 5)))


def test_a_removal_that_shows_another_line_than_its_header():
    assert_only(NOT_WHOLE, removed().faults(replace(UNUSED, headers=(3,)), old(1, 3)))


@pytest.mark.parametrize(("left", "words"), [("  pay(order)\n}\n", NOT_WHOLE), ("}\n", None)])
def test_a_removal_of_part_of_a_function(left, words):
    change = removed("function legacy(order) {\n  check(order)\n  pay(order)\n}\n", "a.js", "{\n" + left)
    assert_only(words, change.faults(replace(UNUSED, stop=5), old(2, 5)))


@pytest.mark.parametrize(("headers", "words"), [((2, 4), None), ((4,), NOT_WHOLE)])
def test_a_header_is_all_the_code_down_to_the_name(headers, words):
    change = Forgery({"a.c": "int a;\n// Old.\nstatic void\n\nlegacy(void) {\n  pay();\n}\n"}, {"a.c": "int a;\n"})
    assert_only(words, change.faults(Removal(0, 1, 7, headers, "legacy"), old(1), old(5, 7)))


def test_the_imports_of_a_deleted_file_are_no_removal():
    change = Forgery({"a.py": "from b import pay\n\nstart()\n" + LEGACY}, {})
    assert_only(NOT_WHOLE, change.faults(Removal(0, 0, 6, (3,), "legacy"), old(0, 2)))


SETTINGS = "one:\n  a: 1\ntwo:\n  b: 2\n"


@pytest.mark.parametrize(
    ("path", "text", "left", "name", "headers", "words"),
    [
        ("a.yaml", SETTINGS, None, "a.yaml", (0, 2), None),
        ("tests/a.yaml", SETTINGS, None, "a.yaml", (0, 2), None),
        ("a.yaml", SETTINGS, None, "a.yaml", (0,), NOT_WHOLE),
        ("a.yaml", SETTINGS, None, "b.yaml", (0, 2), NOT_WHOLE),
        ("a.yaml", SETTINGS, "three: 3\n", "a.yaml", (0, 2), NOT_WHOLE),
        ("a.py", "def one():\n  a()\ndef two():\n  b()\n", None, "a.py", (0, 2), NOT_WHOLE),
    ],
)
def test_a_deleted_file(path, text, left, name, headers, words):
    change = Forgery({path: text}, {path: left} if left else {})
    assert_only(words, change.faults(Removal(0, 0, 4, headers, name), old(1), old(3)))


def test_a_deleted_file_of_which_no_line_is_shown():
    change = Forgery({"a.yaml": "- 1\n- 2\n"}, {})
    assert_only("header is not read", change.faults(Removal(0, 0, 2, (), "a.yaml"), old(0, 2)))


def test_a_removal_may_take_a_blank_line_along():
    assert_only(None, removed(LEGACY + "\n").faults(UNUSED, old(2, 5)))
