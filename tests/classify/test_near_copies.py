"""New code that is mostly a copy is read as its differences from the original."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from differential.model.change import Rules
from tests.classify.planning import Planned

GUARD = "    check_owner(order, user)\n"
LAST = "return order.total"


def steps(numbers):
    """Every fourth names the card."""
    return "".join(f"    step_{n}(order, {'card' if n % 4 == 0 else 'limit'}, {n + 100})\n" for n in numbers)


CHARGE = f"def charge(order, card):\n{steps(range(20))}{GUARD}{steps(range(20, 40))}    {LAST}\n"
REFUND = CHARGE.replace("charge", "refund")
HEAD = "def refund(order, card):"


def copied(copy, original=CHARGE, path="a.py", to="b.py", rules=None):
    return Planned({path: original}, {path: original, to: copy}, rules)


def drawn_as_removed(planned):
    """The lines of originals in whose place the hunks that are read stand."""
    return [
        line.strip()
        for hunk in planned.plan.hunks
        if hunk.action == "read" and (original := hunk.original)
        for line in (planned.before if original.side == "base" else planned.after)[original.path].split("\n")[
            original.start - 1 : original.start - 1 + original.count
        ]
    ]


def test_a_copy_is_read_by_its_header_and_its_last_line():
    planned = copied(REFUND)
    assert (planned.read, drawn_as_removed(planned)) == ([HEAD, LAST], ["def charge(order, card):"])
    [skipped] = [hunk for hunk in planned.plan.hunks if hunk.why]
    assert (skipped.why, skipped.original.side, skipped.original.path) == ("copy", "base", "a.py")
    assert {shape.summary for shape in planned.plan.classes} == {"refund, a copy of charge"}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("117", "1170"),
        ("step_17", "undo_17"),
        ("limit, 117", "117, limit"),
        ("limit, 117", "-limit, 117"),
        ("    step_17", "    # step_17"),
    ],
)
def test_one_changed_line_is_read_against_the_original(old, new):
    line = steps([17])
    planned = copied(REFUND.replace(old, new))
    assert planned.read == [HEAD, line.replace(old, new).strip(), LAST]
    assert line.strip() in drawn_as_removed(planned)


@pytest.mark.parametrize("line", [steps([0]), GUARD, steps([39]), f"    {LAST}\n"])
def test_a_line_that_the_copy_left_out_is_drawn(line):
    planned = copied(REFUND.replace(line, ""))
    assert "copy" in planned.whys
    assert line.strip() in drawn_as_removed(planned)


def test_show_prints_the_line_that_was_left_out(repo):
    repo.change({"pay/charge.py": CHARGE}, {"pay/refund.py": REFUND.replace(GUARD, "")})
    repo.plan()
    shown = repo.run("show").stdout
    assert "check_owner(order, user)" in shown
    assert "step_10(" not in shown


def test_a_decorator_that_the_copy_left_out_is_drawn():
    assert "@login_required" in drawn_as_removed(copied(REFUND, "@login_required\n" + CHARGE))


def test_a_line_that_leaves_its_block_is_read():
    nested = "    if user:\n        notify(user)\n    " + GUARD
    planned = copied(REFUND.replace(GUARD, nested.replace("    " + GUARD, GUARD)), CHARGE.replace(GUARD, nested))
    assert planned.read == [HEAD, GUARD.strip(), LAST]


def test_where_most_lines_leave_their_block_the_first_of_them_is_read():
    inside = "    with lock:\n        prepare(order)\n"
    original = f"def charge(order, card):\n{inside}{steps(range(40)).replace('    ', ' ' * 8)}"
    planned = copied(f"{HEAD}\n{inside}{steps(range(40))}", original)
    assert steps([0]).strip() in planned.read


def test_a_key_that_changes_its_parent_is_read():
    original = "service:\n" + "".join(f"  part_{n}:\n    enabled_{n}: true\n    public_{n}: false\n" for n in range(15))
    planned = copied(original.replace("    public_7", "  public_7"), original, "a.yaml", "b.yaml")
    assert "copy" in planned.whys
    assert "public_7: false" in drawn_as_removed(planned)


def test_a_line_that_leaves_its_braces_is_read():
    def function(name, middle):
        return f"function {name}(order) {{\n{steps(range(20))}{middle}{steps(range(20, 40))}}}\n"

    original = function("charge", "    if (user) {\n        notify(user)\n        send(order)\n    }\n")
    planned = copied(
        function("refund", "    if (user) {\n        notify(user)\n    }\n        send(order)\n"),
        original,
        "a.js",
        "b.js",
    )
    assert "copy" in planned.whys
    assert {"}", "send(order)"} & set(drawn_as_removed(planned))


def test_a_copy_may_stand_at_another_depth():
    planned = copied("class Shop:\n" + "".join(f"    {line}" for line in REFUND.splitlines(keepends=True)))
    assert planned.read == ["class Shop:", HEAD, LAST]


def test_a_rename_is_read_once():
    planned = copied(REFUND.replace("card", "wallet"))
    assert planned.read == ["def refund(order, wallet):", "step_0(order, wallet, 100)", LAST]
    assert planned.notices("odd_one_out") == []


def test_a_name_that_is_renamed_everywhere_but_once_is_the_odd_one_out():
    planned = copied(REFUND.replace("card", "wallet").replace("wallet, 124", "card, 124"))
    assert "step_24(order, card, 124)" in planned.read
    [notice] = planned.notices("odd_one_out")
    assert (notice.path, notice.line) == ("b.py", 27)
    assert "keeps card, which this copy renames to wallet" in notice.message


def test_a_rename_that_makes_two_names_one_is_read_wherever_it_is_made():
    original = CHARGE.replace("card, 124", "card - limit, 124")
    planned = copied(original.replace("charge", "refund").replace("card", "limit"), original)
    assert "step_24(order, limit - limit, 124)" in planned.read


def test_a_value_is_never_renamed():
    original = CHARGE.replace("card,", "True,")
    planned = copied(original.replace("charge", "refund").replace("True", "False"), original)
    assert sum("False" in line for line in planned.read) == 10


def test_a_function_that_is_removed_and_rewritten_under_another_name_is_read_as_its_differences():
    original, rewritten = CHARGE, REFUND.replace(GUARD, "")
    for n in range(1, 40, 2):  # With every other line renamed, it is no move.
        original = original.replace(f"limit, {n + 100}", f"bound, {n + 100}")
        rewritten = rewritten.replace(f"limit, {n + 100}", f"quota, {n + 100}")
    planned = Planned({"a.py": "A = 1\n\n\n" + original}, {"a.py": "A = 1\n", "b.py": rewritten})
    assert planned.whys == {None, "copy"}
    assert GUARD.strip() in drawn_as_removed(planned)


def test_a_line_that_the_change_mends_in_the_original_is_read_in_the_copy():
    planned = Planned({"a.py": CHARGE}, {"a.py": CHARGE.replace("117", "17"), "b.py": REFUND})
    assert "copy" in planned.whys
    assert "step_17(order, limit, 117)" in planned.read


def test_where_the_change_adds_a_line_to_the_original_the_copy_is_read():
    planned = Planned({"a.py": CHARGE.replace(GUARD, "")}, {"a.py": CHARGE, "b.py": REFUND.replace(GUARD, "")})
    assert "copy" in planned.whys
    assert steps([20]).strip() in planned.read


def test_of_two_new_functions_the_first_is_read_and_is_the_original():
    planned = Planned({}, {"a.py": CHARGE, "b.py": REFUND.replace(GUARD, "")})
    assert {hunk.why for hunk in planned.plan.hunks if hunk.path == "a.py"} == {None}
    assert {hunk.original.side for hunk in planned.plan.hunks if hunk.original} == {"head"}
    assert GUARD.strip() in drawn_as_removed(planned)


@pytest.mark.parametrize(
    ("original", "is_found"),
    [("pay/charge.py", True), ("legacy/refund.py", True), ("legacy/charge.py", False), ("pay/charge.txt", False)],
)
def test_originals_are_sought_in_the_folder_and_under_the_same_name(repo, original, is_found):
    repo.change({original: CHARGE}, {"pay/refund.py": REFUND})
    found = {hunk["original"]["path"] for hunk in repo.plan()["hunks"] if hunk["why"] == "copy"}
    assert found == ({original} if is_found else set())


def test_a_test_a_held_file_or_a_generated_one_is_no_original():
    assert copied(REFUND, path="tests/test_a.py").whys == {None}
    assert copied(REFUND, rules=Rules(always_close=("a.py",))).whys == {None}
    assert copied(REFUND, "# Code generated by a tool. DO NOT EDIT.\n\n" + CHARGE).whys == {None}


def test_an_inline_test_is_no_original():
    body = steps(range(40)).replace(")\n", ");\n")
    original = f"#[cfg(test)]\nmod tests {{\nfn charge() {{\n{body}}}\n}}\n"
    assert copied(f"fn refund() {{\n{body}}}\n", original, "a.rs", "b.rs").whys == {None}


def test_a_copy_in_a_held_file_is_read():
    assert copied(REFUND, rules=Rules(always_close=("b.py",))).whys == {None}


def test_a_file_is_a_copy_as_a_whole_and_what_it_leaves_out_at_its_ends_is_drawn():
    script = steps(range(40)).replace("    ", "")
    planned = copied(script, f"lock(order)\n{script}unlock(order)\n")
    assert {shape.summary for shape in planned.plan.classes} == {"b.py, a copy of a.py"}
    assert {"lock(order)", "unlock(order)"} <= set(drawn_as_removed(planned))


def test_lines_that_are_no_whole_declaration_are_no_near_copy():
    before = {"a.py": CHARGE, "b.py": f"{HEAD}\n    {LAST}\n"}
    assert Planned(before, {**before, "b.py": REFUND}).whys == {None}


def test_a_copy_that_is_short_or_mostly_different_is_read():
    assert copied(f"{HEAD}\n{steps(range(10))}").whys == {None}
    assert copied(f"{HEAD}\n{steps(range(15))}{steps(range(100, 130))}").whys == {None}


LINES = CHARGE.splitlines(keepends=True)
CHANGES = st.tuples(st.sampled_from(["drop", "edit", "add", "blank", "twice"]), st.integers(1, len(LINES) - 1))


@settings(max_examples=100)
@given(st.lists(CHANGES, max_size=6), st.booleans(), st.booleans())
def test_whatever_a_copy_adds_or_leaves_out_is_on_the_screen(changes, is_renamed, is_new):
    lines = REFUND.splitlines(keepends=True)
    for kind, at in changes:
        line = lines[at]
        lines[at] = {
            "drop": "",
            "edit": line.replace("(", "(0, "),
            "add": f"    fresh({at})\n{line}",
            "blank": f"\n{line}",
            "twice": line * 2,
        }[kind]
    copy = "".join(lines)
    planned = Planned(
        {} if is_new else {"a.py": CHARGE},
        {"a.py": CHARGE, "b.py": copy.replace("card", "wallet") if is_renamed else copy},
    )
    olds, news = ({line.strip() for line in text.splitlines()} - {""} for text in (CHARGE, copy))
    assert news - olds <= {line.replace("wallet", "card") for line in planned.read}
    if any(shape.summary == "refund, a copy of charge" for shape in planned.plan.classes):
        assert olds - news <= set(drawn_as_removed(planned))
