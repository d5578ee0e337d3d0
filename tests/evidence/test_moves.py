import pytest

from tests.evidence.planning import Planned


def function(name, lines=20, indent=""):
    body = [f"def {name}(data):"] + [f"    value_{n} = step_{n}(data) < {name}_limit" for n in range(lines)]
    return "".join(f"{indent}{line}\n" for line in body)


KEPT = function("kept", 30)


def moved(landing, origin=None):
    origin = origin or function("parse", 200)
    return Planned({"a.py": f"{KEPT}\n\n{origin}", "b.py": "X = 1\n"}, {"a.py": KEPT, "b.py": f"X = 1\n\n\n{landing}"})


HEAD = "def parse(data):"


def test_both_ends_of_a_move_show_their_first_line_and_the_inside_is_skipped():
    planned = moved(function("parse", 200))
    assert planned.read == planned.lines("read", "old") == [HEAD]
    origin, landing = (hunk for hunk in planned.plan.hunks if hunk.why)
    assert (origin.moved_with, landing.moved_with, origin.proof.kind) == ([landing.id], [origin.id], "move")
    assert [shape.summary for shape in planned.plan.classes] == ["Move parse to b.py"]


def test_below_a_comment_the_first_line_of_code_is_shown_too():
    text = "".join(f"# This is line {n} of a remark.\n" for n in range(30)) + function("parse", 40)
    assert moved(text, text).read == ["# This is line 0 of a remark.", HEAD]


def test_a_flip_in_a_moved_function_is_read_and_the_rest_is_a_move():
    planned = moved(function("parse", 200).replace("step_77(data) <", "step_77(data) >"))
    assert planned.read == [HEAD, "value_77 = step_77(data) > parse_limit"]
    assert planned.lines("read", "old") == [HEAD, "value_77 = step_77(data) < parse_limit"]


def test_a_line_dropped_on_the_way_is_read_and_so_is_the_spot():
    planned = moved(function("parse", 200).replace("    value_77 = step_77(data) < parse_limit\n", ""))
    assert "value_77 = step_77(data) < parse_limit" in planned.lines("read", "old")
    assert [line.split()[0] for line in planned.read] == ["def", "value_76", "value_78"]


def test_a_line_that_leaves_its_block_on_the_way_is_read():
    origin = function("parse") + "    if data:\n        first()\n        second()\n"
    assert moved(origin.replace("        second", "    second"), origin).read == [HEAD, "second()"]


def test_a_sweep_that_touches_a_moved_function_is_a_repeat():
    origin = function("parse") + "    return fetch_user(data)\n"
    callers = {f"c{n}.py": "fetch_user(key)\n" for n in range(9)}
    after = {path: text.replace("fetch", "load") for path, text in (callers | {"b.py": origin}).items()}
    assert Planned({"a.py": KEPT + origin} | callers, {"a.py": KEPT} | after).read == [HEAD, "load_user(key)"]


def test_a_file_is_split_and_files_are_merged():
    parts = {f"{name}.py": function(name) for name in ("one", "three", "two")}
    whole = {"all.py": "\n\n".join(parts.values())}
    heads = [text.split("\n")[0] for text in parts.values()]
    assert Planned(whole, parts).read == Planned(parts, whole).read == heads


def test_declarations_swap_places_in_a_file():
    first, second = function("first"), function("second", 25)
    assert Planned({"a.py": first + second}, {"a.py": second + first}).read == ["def first(data):"]


@pytest.mark.parametrize("head", ["class Other:", "if DEBUG:"])
def test_a_declaration_moves_to_another_depth(head):
    assert moved(f"{head}\n" + function("parse", 20, "    "), function("parse")).read == [head, HEAD]


@pytest.mark.parametrize(("origin", "landing"), [("a.py", "tests/test_a.py"), ("tests/test_a.py", "a.py")])
def test_a_function_that_leaves_source_for_tests_or_tests_for_source_is_no_move(origin, landing):
    planned = Planned({origin: KEPT + function("parse")}, {origin: KEPT, landing: function("parse")})
    assert "move" not in planned.whys
    assert len(planned.lines("read", "old")) == 21
    assert len(planned.read) == (21 if landing == "a.py" else 2), "only source vouches for its copy"


def test_a_function_that_leaves_an_inline_test_module_is_read():
    body = "fn parse() {\n" + "".join(f"    step_{n}();\n" for n in range(20)) + "}\n"
    tests = "#[cfg(test)]\nmod tests {\n%s}\n"
    assert Planned({"a.rs": tests % body}, {"a.rs": tests % "", "b.rs": body}).whys == {None}


def test_a_decorator_that_stays_behind_is_noticed():
    before = {"a.py": "@requires_admin\n" + function("parse") + KEPT}
    planned = Planned(before, {"a.py": "@requires_admin\n" + KEPT, "b.py": function("parse")})
    assert HEAD in planned.read


@pytest.mark.parametrize("count", [1, 30])
@pytest.mark.parametrize("landing", ["def b():\n    go()\n%s", "def b():\n    go()\n    if DEBUG:\n%s"])
def test_moved_statements_show_their_first_and_last_line_at_both_ends(landing, count):
    lines = "".join(f"    check_auth_{n}()\n" for n in range(count))
    deeper = lines.replace("    ", "        ") if "if" in landing else lines
    kept = function("kept", 60)
    before = f"def a():\n{lines}    run()\n{kept}def b():\n    go()\n"
    planned = Planned({"a.py": before}, {"a.py": f"def a():\n    run()\n{kept}{landing % deeper}"})
    edges = {"check_auth_0()", f"check_auth_{count - 1}()"}
    assert set(planned.read) - {"if DEBUG:"} == set(planned.lines("read", "old")) == edges


def copy_of(lines):
    original = [f"    total += step_{n}(data)\n" for n in range(30)]
    copy = [original[n] for n in lines]
    return Planned(
        {}, {"a.py": "def first(data):\n" + "".join(original), "b.py": "def second(data):\n" + "".join(copy)}
    )


def read_in_copy(planned):
    return [
        hunk.new_start + n
        for hunk in planned.plan.hunks
        if hunk.path == "b.py" and not hunk.why
        for n in range(hunk.new_count)
    ]


def test_a_long_copy_is_read_only_where_it_starts_and_ends():
    planned = copy_of(range(30))
    assert read_in_copy(planned) == [1, 31]
    [repeat] = [hunk for hunk in planned.plan.hunks if hunk.why]
    assert [hunk.path for hunk in planned.plan.hunks if hunk.id in repeat.shown_by] == ["a.py"]


def test_a_copy_that_drops_or_swaps_lines_is_read_there():
    assert 17 in read_in_copy(copy_of([*range(15), *range(16, 30)]))
    swapped = copy_of([*range(15), 16, 15, *range(17, 30)])
    assert read_in_copy(swapped) == [1, 17, 19, 31]
    [left_out] = [
        hunk.original for hunk in swapped.plan.hunks if hunk.original and not hunk.why and hunk.new_start == 19
    ]
    assert (left_out.start, left_out.count) == (18, 1), "the line that came early is drawn as removed where it stood"


def test_a_short_copy_is_read():
    assert copy_of(range(5)).whys == {None}


def test_an_inline_test_moves_with_its_doc_comment():
    body = "".join(f"    let part_{n} = weigh(rows, {n});\n" for n in range(12))
    test = "/// Weighs each part.\n#[test]\nfn weighs() {\n" + body + "}\n"
    planned = Planned({"src/a.rs": "use a::b;\n\n" + test}, {"src/a.rs": "use a::b;\n", "src/c.rs": test})
    assert "let part_7 = weigh(rows, 7);" in planned.lines("skip", "new")
