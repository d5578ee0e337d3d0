"""Forge proofs of format, sorted imports and repeats. Each is false in one way, and one condition rejects it."""

import pytest

from differential.model.change import Rules, Span
from differential.model.edit import Edit, Fact
from differential.model.proof import Format, Generated, Repeat, Site, SortedImports
from differential.model.tokens import HOLE
from tests.verify.forging import Forgery, assert_only, new, old

# Any proof


def format_faults(path, before, after, rules=None):
    change = Forgery({path: before}, {path: after}, rules)
    return change.faults(Format(change.site()), *change.site().lines)


def test_a_file_that_is_held_for_close_reading():
    assert_only("held", format_faults("a.py", "a=1\n", "a = 1\n", Rules(always_close=("a.py",))))


def test_a_hunk_of_another_kind():
    change = Forgery({"a.py": "a=1\n"}, {"a.py": "a = 1\n"}).set(new(0), kind="mode")
    assert_only("kind of hunk", change.faults(Format(change.site()), old(0), new(0)))


@pytest.mark.parametrize(
    ("before", "after", "words"),
    [("b = 2\n", "", "not cover"), ("", "b = 2\n", "not cover"), ("", "()\n", "not cover"), ("", "\n", None)],
)
def test_a_true_proof_for_other_lines(before, after, words):
    change = Forgery({"a.py": "a=1\nkeep()\n" + before}, {"a.py": "a = 1\nkeep()\n" + after})
    assert_only(words, change.faults(Format(Site(0, (Span(0, 1, 0, 1),))), old(0, 3), new(0, 3)))


@pytest.mark.parametrize(("generated", "words"), [(("a.py",), None), ((), "no rule")])
def test_a_generated_file(generated, words):
    change = Forgery({}, {"a.py": "a = 1\nb = 2\n"}, Rules(generated=generated)).set(new(0), kind="mode")
    assert_only(words, change.faults(Generated(0), new(0, 2)))


# Format


@pytest.mark.parametrize(
    ("path", "before", "after", "words"),
    [
        ("a.py", "x = f('a',b)\n", 'x = f(\n    "a",\n    b,\n)\n', None),
        ("a.py", "x = (a + b)\n", "x = a + \\\n    b\n", None),
        ("a.py", "if a:\n    b()\n", "if a :\n    b()\n", None),
        ("a.py", "x=1 # Why\n", "x = 1  # Why  \n", None),
        ("a.py", "x = '''a\nb''' ,1\n", "x = '''a\nb''', 1\n", None),
        ("a.py", "x='''a\nb'''\n", "x = '''a\nb'''\n", None),
        ("a.rs", "fn f() { vec![a,]; }\n", "fn f() { vec![a]; }\n", None),
        ("a.jsx", "x = <p>a b</p>\n", "x = <p>\n  a b\n</p>\n", None),
        ("a.py", "x = 1  # a b\n", "x = 1  # a  b\n", "text differs"),
        ("a.py", "if a:\n    b()\n    c()\n", "if a:\n    b()\nc()\n", "layout that has a meaning"),
        ("a.txt", "a b\n", "a  b\n", "no grammar"),
    ],
)
def test_format(path, before, after, words):
    assert_only(words, format_faults(path, before, after))


def test_a_statement_that_moves_is_not_format():
    site, change = Site(0, (Span(0, 1, 2, 3),)), Forgery({"a.py": "a()\nb()\nc()\n"}, {"a.py": "b()\nc()\na()\n"})
    assert_only("not at one place", change.faults(Format(site), *site.lines))


@pytest.mark.parametrize(
    ("before", "after"),
    [("x = '''a\n\nb''' ,1\n", "x = '''c\n\nb''', 1\n"), ("if a:\n\n  b( )\n", "while a:\n\n  b()\n")],
)
def test_format_below_a_change_that_is_read(before, after):
    site = Site(0, (Span(2, 3, 2, 3),))
    assert_only(None, Forgery({"a.py": before}, {"a.py": after}).faults(Format(site), *site.lines))


# Sorted imports


@pytest.mark.parametrize(
    ("before", "after", "imports", "words"),
    [
        ("B A C", "A C B", [(0, 2)], None),
        ("B call A", "call A B", [(0, 2)], "leaves its run"),
        ("B rival A", "rival A B", [(0, 2)], "may be sorted"),
        ("call A C", "A C call", [(0, 2)], "may be sorted"),
        ("B A C", "A C B B", [(0, 2), (0, 3)], "counted twice"),
        ("B B A C D", "A C D B", [(0, 3), (1, 3)], "counted twice"),
    ],
)
def test_sorted_imports(before, after, imports, words):
    lines = {name: f"from {name.lower()} import {name}\n" for name in "ABCD"}
    lines |= {"call": "patch()\n", "rival": "from other import B\n"}
    texts = ("".join(map(lines.get, names.split())) + "use(A, B, C, D)\n" for names in (before, after))
    change = Forgery(*({"a.py": text} for text in texts))
    proof = SortedImports(0, tuple(Span(one, one + 1, other, other + 1) for one, other in imports))
    assert_only(words, change.faults(proof, *(old(one) for one, _ in imports), *(new(other) for _, other in imports)))


# Repeats

RENAME = "fetch(30)\n", "load(30)\n"


def pair(shown, skipped=None, paths=("a.py", "b.py")):
    """A change with an exemplar in its first file and a site in its second."""
    return Forgery(*(dict(zip(paths, texts, strict=True)) for texts in zip(shown, skipped or shown, strict=True)))


def repeat_faults(change, site, *exemplars):
    return change.faults(Repeat(site, exemplars), *site.lines)


def true_sites(change, **options):
    return [change.with_edit(change.site(file), **options) for file in (1, 0)]


def test_a_true_repeat():
    change = pair(RENAME, ("fetch(60)\n", "load(60)\n"))
    assert_only(None, repeat_faults(change, *true_sites(change)))


@pytest.mark.parametrize("skipped", [("fetch(30)\n", "drop(30)\n"), ("a.fetch(30)\n", "a.load(30)\n")])
def test_a_repeat_of_another_edit_or_in_another_context(skipped):
    change = pair(RENAME, skipped)
    assert_only("no exemplar makes", repeat_faults(change, *true_sites(change)))


def test_a_repeat_with_no_edit():
    change = pair(RENAME, ("a=1\n", "a = 1\n"))
    assert_only("no exemplar makes", repeat_faults(change, change.site(1), true_sites(change)[1]))


def test_an_edit_with_no_context_repeats_nothing():
    change = pair(RENAME)
    sites = [site._replace(edits=(site.edits[0]._replace(context=None),)) for site in true_sites(change)]
    assert_only("no exemplar makes", repeat_faults(change, *sites))


def test_an_exemplar_may_make_other_edits_that_have_no_context():
    change = pair(("fetch(30)\n", "load(60)\n"), RENAME)
    site, _ = true_sites(change)
    other = Edit((b"30",), (b"60",), "tokens", Span(3, 4, 3, 4))
    assert_only(None, repeat_faults(change, site, change.site(0)._replace(edits=(*site.edits, other))))


def test_a_repeat_of_itself():
    change = pair(RENAME)
    site, _ = true_sites(change)
    assert_only("is not read", repeat_faults(change, site, site))


def test_a_repeat_of_a_test():
    change = pair(RENAME, paths=("a_test.py", "b.py"))
    assert_only("may not vouch", repeat_faults(change, *true_sites(change)))


def test_a_repeat_of_code_that_is_built_only_for_tests():
    texts = [f"mod checks {{\nfn run() {{\n{call}(30);\n}}\n}}\n" for call in ("fetch", "load")]
    change = pair(["#[cfg(test)]\n" + text for text in texts], texts, ("a.rs", "b.rs"))
    assert_only("may not vouch", repeat_faults(change, *true_sites(change)))


def test_a_repeat_whose_two_sides_stand_apart():
    change = pair(RENAME, ("fetch(30)\na()\nb()\n", "a()\nb()\nload(30)\n"))
    site = change.with_edit(Site(1, (Span(0, 1, 2, 3),)))
    assert_only("not at one place", repeat_faults(change, site, change.with_edit(change.site(0))))


def test_a_repeat_that_also_changes_a_string():
    change = pair(RENAME, ("fetch('a b')\n", "load('a  b')\n"))
    _, exemplar = true_sites(change)
    assert_only("more than its edits", repeat_faults(change, change.site(1)._replace(edits=exemplar.edits), exemplar))


SPACED = "x = 'a b'\n", "x = 'a  b'\n"
MORE_SPACED = "x = 'a b'\n", "x = 'a   b'\n"


@pytest.mark.parametrize("liar", [0, 1])
def test_a_site_or_exemplar_that_states_the_edit_of_the_other(liar):
    change = pair(SPACED, MORE_SPACED)
    sites = true_sites(change)
    sites[liar] = sites[liar]._replace(edits=sites[1 - liar].edits)
    assert_only("does not make the edit", repeat_faults(change, *sites))


@pytest.mark.parametrize(
    ("texts", "places"),
    [
        (("f((a)\n", "f(a)\n"), [Span(1, 3, 1, 1), Span(2, 2, 1, 1)]),
        (("f(a)\n", "f((a)\n"), [Span(1, 1, 1, 3), Span(1, 1, 2, 2)]),
    ],
)
def test_edits_that_overlap(texts, places):
    """An edit that steps back would let one token stand for two."""
    change = pair(texts, paths=("a.txt", "b.txt"))
    sites = []
    for file in (1, 0):
        edits = [change.with_edit(change.site(file), at).edits[0] for at in places]
        sites.append(change.site(file)._replace(edits=tuple(edits)))
    assert_only("overlap", repeat_faults(change, *sites))


def test_a_context_that_is_not_as_stated():
    change = pair(("send(a)\n", "send(a, b)\n"), ("drop(a)\n", "drop(a, b)\n"))
    _, exemplar = true_sites(change, facts=(Fact.NODE, Fact.ARGUMENT))
    assert_only("not as stated", repeat_faults(change, change.site(1)._replace(edits=exemplar.edits), exemplar))


NEW_LINE = "def f():\n    a()\n", "def f():\n    a()\n    b()\n"
NEW_VALUE = "wait = 30\n", "wait = 60\n"


@pytest.mark.parametrize(
    ("texts", "form", "needed"),
    [
        (RENAME, "tokens", {Fact.NODE}),
        (NEW_LINE, "lines", {Fact.NODE, Fact.HOLDER, Fact.NEIGHBOURS}),
        (NEW_VALUE, "tokens", {Fact.NODE, Fact.KEYS, Fact.DECLARATION}),
    ],
)
def test_a_rule_that_leaves_out_part_of_the_context(texts, form, needed):
    change = pair(texts)
    for left_out in (None, *needed):
        faults = repeat_faults(change, *true_sites(change, facts=sorted(needed - {left_out}), form=form))
        assert_only(left_out and "leaves out part", faults)


def test_a_repeat_that_binds_a_name_again():
    change = pair(("import a\n", "import a\nimport b\n"), ("import c as b\n", "import c as b\nimport b\n"))
    sites = true_sites(change, facts=(Fact.NODE, Fact.HOLDER, Fact.NEIGHBOURS), form="lines")
    assert_only("already bound", repeat_faults(change, *sites))


def test_a_control_character_is_no_hole():
    change = pair(("a b\n", "a \x06 b\n"), paths=("a.txt", "b.txt"))
    assert_only(None, repeat_faults(change, *true_sites(change)))


@pytest.mark.parametrize(
    ("start", "hole", "stated", "rest", "words"),
    [
        ("x = ", "a . b", "a . b", ". wrap ( )", None),
        ("", "a . b", "a . b", "", None),
        ("x = ", "a + b", "a + b", ". wrap ( )", "does not make the edit"),
        ("x = ", "f ( a , b )", "f ( a ; b )", ". wrap ( )", "does not make the edit"),
    ],
)
def test_the_hole_of_a_template(start, hole, stated, rest, words):
    change = pair((f"{start}wrap({hole})\n", f"{start}{hole}{rest}\n"))
    filling, after = (tuple(text.encode().split()) for text in (stated, rest))
    at = 1 + len(start.split())
    place = Span(at, at + len(filling) + 3, at, at + len(filling) + len(after))
    edit = Edit((b"wrap", b"(", HOLE + b"1", b")"), (HOLE + b"1", *after), "template", place, (filling,))
    assert_only(words, repeat_faults(change, *(change.with_edits(change.site(file), [edit]) for file in (1, 0))))
