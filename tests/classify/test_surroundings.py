"""Deep inside moved or copied code, a line that depends on the old place is read."""

from textwrap import indent

import pytest

from tests.classify.planning import Planned


def steps(name, count=20):
    return "".join(f"    {name}_{n}()\n" for n in range(count))


def around(line):
    return f"{steps('load_part')}    {line}\n{steps('save_part')}"


KEPT = f"def kept():\n{steps('keep', 60)}"


def is_read(planned, line):
    assert "load_part_10()" in planned.lines("skip", "new")
    return line in planned.read


@pytest.mark.parametrize("is_copy", [False, True])
@pytest.mark.parametrize(("parameter", "expected"), [("account", True), ("customer, extra", False)])
def test_a_parameter_that_the_new_place_lacks(parameter, expected, is_copy):
    old, new = (f"def refund({name}):\n{around('bill(customer)')}" for name in ("customer", parameter))
    planned = Planned({"a.py": KEPT + old}, {"a.py": KEPT + old if is_copy else KEPT, "b.py": new})
    assert is_read(planned, "bill(customer)") == expected


def test_a_parameter_that_an_extracted_function_lacks():
    top, lines = "def run(customer):\n    go()\n", around("bill(customer)")
    planned = Planned({"a.py": top + lines + KEPT}, {"a.py": f"{top}    part()\n{KEPT}def part():\n{lines}"})
    assert is_read(planned, "bill(customer)")


def test_a_variable_that_an_extracted_function_keeps_to_itself():
    top, lines, end = "def run():\n    go()\n", around("receipt = pay()"), f"    return receipt\n{KEPT}"
    planned = Planned({"a.py": top + lines + end}, {"a.py": f"{top}    part()\n{end}def part():\n{lines}"})
    assert is_read(planned, "receipt = pay()")


@pytest.mark.parametrize("top", ["", "import json\n"])
def test_an_import_that_does_not_come_along(top):
    moved = f"def dump():\n{around('json.dumps(1)')}"
    planned = Planned({"a.py": f"import json\n{KEPT}{moved}"}, {"a.py": KEPT, "b.py": top + moved})
    assert is_read(planned, "json.dumps(1)") == (not top)


@pytest.mark.parametrize("line", ['open("../rates.csv")', "from .rates import table", "print(__file__)"])
@pytest.mark.parametrize("is_copy", [False, True])
@pytest.mark.parametrize("path", ["shop/b.py", "shop/deep/b.py"])
def test_a_relative_path_in_another_folder(path, is_copy, line):
    text = f"def rate():\n{around(line)}"
    planned = Planned({"shop/a.py": KEPT + text}, {"shop/a.py": KEPT + text if is_copy else KEPT, path: text})
    assert is_read(planned, line) == ("deep" in path)


def test_a_copied_file_that_keeps_its_originals_name():
    keys = [f"limit_{n}: {n}\n" for n in range(40)]
    text = "".join([*keys[:20], "host: db.staging\n", *keys[20:]])
    planned = Planned({"staging.yaml": text}, {"staging.yaml": text, "live.yaml": text})
    assert planned.read == ["limit_0: 0", "host: db.staging", "limit_39: 39"]


def wrapped(path, function, line, block):
    lines = around(line)
    return {path: function % lines}, {path: function % indent(block % indent(lines, "    "), "    ")}


@pytest.mark.parametrize(
    ("path", "function", "line", "block"),
    [
        ("a.py", "def run():\n%s", "raise Denied()", "try:\n%sexcept Denied:\n    retry()\n"),
        ("a.js", "function run() {\n%s}\n", "throw denied", "try {\n%s} catch { retry() }\n"),
        ("a.rb", "def run\n%send\n", "raise Denied", "begin\n%srescue Denied\n  again\nend\n"),
        ("a.go", "package a\nfunc run() {\n%s}\n", "defer done()", "go func() {\n%s}()\n"),
        ("a.py", "def run():\n%s    return receipt\n", "receipt = pay()", "if due:\n%s"),
    ],
)
def test_a_line_that_a_new_block_captures(path, function, line, block):
    assert is_read(Planned(*wrapped(path, function, line, block)), line)


@pytest.mark.parametrize("block", ["for row in rows:\n%s", "with self._lock:\n%s"])
def test_a_block_that_enters_or_leaves_a_loop_or_a_lock_is_read(block):
    sides = wrapped("a.py", "def run():\n%s", "total = 0", block)
    assert Planned(*sides).whys == Planned(*reversed(sides)).whys == {None}
