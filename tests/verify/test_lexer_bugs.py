"""Put a bug in the lexer, so that the classifier is fooled. The verifier uses the same lexer, and must not be."""

import re

import pytest

from differential.analyse.syntax import imports, parsed
from differential.analyse.syntax.lexer import Lexer
from differential.analyse.workers import Workers
from differential.model.change import NEW, OLD, Change, Comparison, Rules, Span
from differential.model.edit import Fact
from differential.model.proof import Format, Repeat, SortedImports, why_of
from differential.model.tokens import bare, is_comment
from differential.pipeline import classify_change
from differential.policy.roles import rank_of
from differential.verify.proofs import failed_proofs
from tests.classify.planning import Texts, _file
from tests.verify.forging import Forgery, assert_only, new, old


def put_bug(monkeypatch, mangle):
    """Each token becomes what `mangle` makes of it, and is dropped if that is nothing."""
    run = Lexer.run

    def buggy(lexer):
        lines = run(lexer)
        for line in lines:
            kept = [(mangle(token), at) for token, at in zip(line.tokens, line.offsets, strict=True) if mangle(token)]
            line.tokens, line.offsets = [token for token, _ in kept], [at for _, at in kept]
        return lines

    monkeypatch.setattr(Lexer, "run", buggy)


NUMBER_BUGS = {
    "numbers are cut short": lambda token: token[:2] if token.isdigit() else token,
    "numbers are all alike": lambda token: b"0" if token.isdigit() else token,
    "numbers are dropped": lambda token: b"" if token.isdigit() else token,
}
STEPS = "".join(f"    step_{letter}(order)\n" for letter in "abcdefghijkl")
CHARGE = f"def charge(order):\n{STEPS}    wait(30)\n{STEPS.replace('step', 'undo')}"
SLIPPED = CHARGE.replace("30", "3000")
CALLS = {f"m{n}.py": "fetch_user(key, 30)\n" for n in range(9)}

# In each, the last file has 3000 where it should have 30.
CHANGES = {
    "repeat": (CALLS, dict.fromkeys(CALLS, "load_user(key, 30)\n") | {"m8.py": "load_user(key, 3000)\n"}),
    "format": ({"a.py": "wait( 30 )\n"}, {"a.py": "wait(3000)\n"}),
    "move": ({"a.py": "A = B\n" + CHARGE}, {"a.py": "A = B\n", "b.py": SLIPPED}),
    "copy": ({"a.py": CHARGE}, {"a.py": CHARGE, "b.py": SLIPPED.replace("charge", "refund")}),
}


@pytest.mark.parametrize("bug", NUMBER_BUGS)
@pytest.mark.parametrize("why", CHANGES)
def test_the_classifier_skips_a_changed_number_and_is_caught(monkeypatch, why, bug):
    put_bug(monkeypatch, NUMBER_BUGS[bug])
    before, after = CHANGES[why]
    files = {path: _file(path, before.get(path), text) for path, text in after.items() if before.get(path) != text}
    change, codebase = Change(Comparison(None, None, None, "test"), files), Texts(before, after)
    with Workers(change.files) as workers:  # It starts no process, which might not have the bug.
        made = classify_change(change, Rules(), workers, codebase)
        [failure] = failed_proofs(made, workers, codebase, rank_of)
    [slip] = [hunk for hunk in made.hunks if b"3000" in files[hunk.path].new.text(*hunk.span[2:])]
    assert why_of(slip.evidence) == why
    assert slip.id in failure.hunk_ids
    assert any("its bytes differ" in fault for fault in failure.faults)


def format_faults(monkeypatch, mangle, path, before, after):
    change = Forgery({path: before}, {path: after})
    put_bug(monkeypatch, mangle)
    return change.faults(Format(change.site()), *change.site().lines)


def test_a_lexer_that_drops_comments(monkeypatch):
    faults = format_faults(monkeypatch, lambda token: not is_comment(token) and token, "a.py", "a  # b\n", "a  # c\n")
    assert_only("its bytes differ", faults)


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("a.py", "x = (a + b) * c\n", "x = a + b * c\n"),
        ("a.py", "x = y[a,]\n", "x = y[a]\n"),
        ("a.js", "x = (a?.b).c\n", "x = a?.b.c\n"),
        ("a.c", "int x = F((a));\n", "int x = F(a);\n"),
        ("a.py", "x = (a,)\n", "x = (a)\n"),
        ("a.py", "x = 'a b'\n", "x = 'a  b'\n"),
        ("a.py", "x = f(ab, c)\n", "x = f(a, bc)\n"),
        ("a.py", "x = a - (b - c)\n", "x = a - b - c\n"),
        ("a.rs", "fn f() { m!(g(a,)); }\n", "fn f() { m!(g(a)); }\n"),
        ("a.c", "int x = F(g(((a))));\n", "int x = F(g((a)));\n"),
    ],
)
def test_layout_that_has_a_meaning_shows_in_the_tree(monkeypatch, path, before, after):
    """The raw bytes cannot tell here, even though the lexer gives no tokens at all."""
    assert_only("trees differ", format_faults(monkeypatch, lambda _: b"", path, before, after))


def test_no_tree_is_trusted_where_it_has_an_error(monkeypatch):
    assert_only("syntax error", format_faults(monkeypatch, lambda _: b"", "a.c", "int a b;\n", "int a  b;\n"))


def test_space_counts_in_the_prose_between_blocks_of_code(monkeypatch):
    texts = (f"<p>a{space}b</p>\n<script>\nrun()\n</script>\n" for space in ("", " "))
    change = Forgery(*({"a.vue": text} for text in texts))
    monkeypatch.setattr(parsed, "TEXT_TOKEN", re.compile(rb"\S"))
    assert_only("no grammar", change.faults(Format(change.site()), old(0), new(0)))


@pytest.mark.parametrize("slip", [("f(39)\n", "f(60)\n"), ("f(30)\n", "f(69)\n")])
def test_a_number_that_is_misread_inside_the_edit(monkeypatch, slip):
    change = Forgery({"a.py": "f(30)\n", "b.py": slip[OLD]}, {"a.py": "f(60)\n", "b.py": slip[NEW]})
    put_bug(monkeypatch, lambda token: token.replace(b"9", b"0"))
    exemplar, site = (
        change.with_edit(change.site(file), facts=(Fact.NODE, Fact.KEYS, Fact.DECLARATION)) for file in (0, 1)
    )
    assert_only("its bytes differ", change.faults(Repeat(site, (exemplar,)), *site.lines))


def test_a_string_that_is_indented_with_its_code(monkeypatch):
    change = Forgery({"a.js": "a(`b\nc`);\nd();\n"}, {"a.js": "  a(`b\n  c`);\n  d();\n"})
    put_bug(monkeypatch, lambda token: not bare(token).isspace() and token)
    assert_only("line of a string", change.faults_in_place())


def test_a_line_whose_tokens_are_lost_is_not_blank(monkeypatch):
    change = Forgery({"a.py": "a=1\n"}, {"a.py": "a = 1\n# Never run this.\n"})
    put_bug(monkeypatch, lambda token: not is_comment(token) and token)
    proof = Format(change.site()._replace(spans=(Span(0, 1, 0, 1),)))
    assert_only("does not cover", change.faults(proof, old(0), new(0, 2)))


def test_an_import_whose_text_is_misread(monkeypatch):
    change = Forgery(
        {"a.py": "import v30\nimport a\nuse(a, v30, v3000)\n"}, {"a.py": "import a\nimport v3000\nuse(a, v30, v3000)\n"}
    )
    canonical = imports._canonical
    monkeypatch.setattr(imports, "_canonical", lambda *arguments: canonical(*arguments).replace(b"0", b""))
    assert_only("bytes of an import", change.faults(SortedImports(0, (Span(0, 1, 1, 2),)), old(0), new(1)))
