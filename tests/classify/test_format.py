import re

import pytest

from tests.classify.planning import Planned
from tests.support import ROOT


def cases(name):
    text = (ROOT / "fixtures/cases" / name).read_text(encoding="utf-8")
    for title, body in re.findall(r"^== (.*)\n((?:[-+ ].*\n)+)", text, re.MULTILINE):
        lines = body.replace("⇥", "\t").replace("␍", "\r").split("\n")[:-1]
        old, new = ("".join(line[1:] + "\n" for line in lines if line[0] != other) for other in "+-")
        path = title.split()[0]
        yield pytest.param({path: old}, {path: new}, id=title)


@pytest.mark.parametrize(("before", "after"), list(cases("format.txt")))
def test_layout_is_skipped(before, after):
    assert Planned(before, after).whys == {"format"}


@pytest.mark.parametrize(("before", "after"), list(cases("meaning.txt")))
def test_what_only_looks_like_layout_is_read(before, after):
    assert Planned(before, after).whys == {None}


def test_one_edit_in_a_formatter_run_is_all_that_is_read():
    before = "".join(f"call_{n}('a', limit={n})\n" for n in range(40))
    after = "".join(f'call_{n}(\n    "a",\n    limit={n + (n == 17)},\n)\n' for n in range(40))
    assert Planned({"a.py": before}, {"a.py": after}).read == ["call_17(", '"a",', "limit=18,", ")"]


def test_a_file_that_does_not_parse_has_no_layout():
    assert Planned({"a.py": "def (:\nx=1\n"}, {"a.py": "def (:\nx = 1\n"}).whys == {None}


def test_a_file_nested_too_deeply_is_read():
    deep = "x = " + "[" * 3000 + "%s" + "]" * 3000 + "\n"
    assert Planned({"a.py": deep % "1"}, {"a.py": deep % " 1"}).whys == {None}


def test_a_brace_in_a_comment_does_not_mislead_the_parse_of_c():
    filler = "".join(f"\tstep_{n}();\n" for n in range(60))
    source = "/*\nint old(void)\n{\n*/\nint f(void)\n{\n" + filler + "}\n" + "\n" * 300 + "char *s = %s;\n"
    assert Planned({"a.c": source % '"a"'}, {"a.c": source % ' "a"'}).whys == {"format"}
    assert Planned({"a.c": source % '"a"'}, {"a.c": source % '"a "'}).whys == {None}
