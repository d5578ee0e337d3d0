import re
from functools import cache

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.classify.planning import Planned
from tests.classify.test_repeats import CALLS, TEXTS

TOKEN = re.compile(r"\w+|[^\w\s]")


@cache
def mixed_change():
    """Sweeps in every language, a template, a formatter run, a move and a copy."""
    before, after = {}, {}
    for suffix, text in (CALLS | TEXTS).items():
        for n in range(2):
            before[f"m{n}.{suffix}"] = text.replace("CALL", "fetch_user").replace("@", str(n))
            after[f"m{n}.{suffix}"] = text.replace("CALL", "load_user").replace("@", str(n))
    before["check.js"] = "".join(f"assertEqual({n}, size(list{n}))\n" for n in range(4))
    after["check.js"] = "".join(f"expect(size(list{n})).toBe({n})\n" for n in range(4))
    before["style.py"] = "limits = {'low':1,'high':[2,3]} # The bounds\n"
    after["style.py"] = 'limits = {\n    "low": 1,\n    "high": [2, 3],\n}  # The bounds\n'
    body = "".join(f'\tif size_{n} > {n} {{\n\t\ttotal += read("part {n}")\n\t}}\n' for n in range(6))
    before["from.go"], after["from.go"] = f"package a\n\nfunc parse() {{\n{body}}}\n", "package a\n"
    after["to.go"] = f"package a\n\nfunc parse() {{\n{body}}}\n"
    steps = "".join(f"    step_{n}(data, {n})\n" for n in range(20))
    after["copy1.py"], after["copy2.py"] = f"def one(data):\n{steps}", f"def two(data):\n{steps}"
    return before, after


@cache
def deferred_tokens():
    before, after = mixed_change()
    plan = Planned(before, after).plan
    assert {hunk.why for hunk in plan.hunks} == {None, "repeat", "move", "format", "copy"}
    return [
        (hunk.path, line, token.span())
        for hunk in plan.hunks
        if hunk.why
        for line in range(*hunk.span[2:])
        for token in TOKEN.finditer(after[hunk.path].split("\n")[line])
    ]


@settings(max_examples=150)
@given(st.data(), st.sampled_from(["fresh_name", "918273", "^^", "'fresh'"]))
def test_a_deferred_line_with_one_fresh_token_is_read(data, fresh):
    before, after = mixed_change()
    path, line, (start, stop) = data.draw(st.sampled_from(deferred_tokens()))
    lines = after[path].split("\n")
    lines[line] = lines[line][:start] + fresh + lines[line][stop:]
    hunks = Planned(before, after | {path: "\n".join(lines)}).plan.hunks
    assert [hunk.action for hunk in hunks if hunk.path == path and line in range(*hunk.span[2:])] == ["read"]


FRAGMENTS = st.sampled_from(
    [
        *"(){}[],;:'\"`\\#<>-=.$@\t \n\n\n\r\0é",
        "/*",
        "*/",
        "//",
        "if ",
        "def f",
        "import a",
        "return ",
        "name",
        "1",
        "<<E\n",
    ]
)


@settings(max_examples=300)
@given(
    st.sampled_from([*CALLS, *TEXTS, "md", "tsx"]), st.lists(st.lists(FRAGMENTS, max_size=25), min_size=3, max_size=3)
)
def test_any_text_in_any_language_gives_a_plan_that_hides_no_new_word(suffix, parts):
    shared, old, new = map("".join, parts)
    planned = Planned({f"a.{suffix}": shared + old + shared}, {f"a.{suffix}": shared + new + " fresh " + shared})
    assert any("fresh" in line for line in planned.read)
