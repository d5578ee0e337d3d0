import pytest

from differential.analyse.edits.sites import indented_blocks
from differential.analyse.syntax.parsed import ParsedFile
from differential.languages import language_of
from differential.model.change import Span, Version
from tests.classify.planning import Planned


def function(name, lines=20, indent=""):
    body = [f"def {name}(data):"] + [f"    value_{n} = step_{n}(data) < {name}_limit" for n in range(lines)]
    return "".join(f"{indent}{line}\n" for line in body)


KEPT = function("kept", 30)


def moved(landing, origin=None):
    origin = origin or function("parse", 200)
    return Planned({"a.py": f"{KEPT}\n\n{origin}", "b.py": "X = 1\n"}, {"a.py": KEPT, "b.py": f"X = 1\n\n\n{landing}"})


HEAD = "def parse(data):"


def last(lines=20, name="parse"):
    return function(name, lines).splitlines()[-1].strip()


def test_both_ends_of_a_move_show_their_first_and_last_line_and_the_inside_is_skipped():
    planned = moved(function("parse", 200))
    assert planned.read == planned.lines("read", "old") == [HEAD, last(200)]
    origin, landing = (hunk for hunk in planned.plan.hunks if hunk.why)
    assert (origin.moved_with, landing.moved_with, origin.proof.kind) == ((landing.id,), (origin.id,), "move")
    assert [shape.summary for shape in planned.plan.classes] == ["Move parse to b.py"]


def test_below_a_comment_the_first_line_of_code_is_shown_too():
    text = "".join(f"# This is line {n} of a remark.\n" for n in range(30)) + function("parse", 40)
    assert moved(text, text).read == ["# This is line 0 of a remark.", HEAD, last(40)]


def test_a_flip_in_a_moved_function_is_read_once_where_it_lands():
    planned = moved(function("parse", 200).replace("step_77(data) <", "step_77(data) >"))
    assert planned.read == [HEAD, "value_77 = step_77(data) > parse_limit", last(200)]
    assert planned.lines("read", "old") == [HEAD, last(200)]
    [old] = [hunk.original for hunk in planned.plan.hunks if hunk.original]
    assert planned.before[old.path].splitlines()[old.start - 1].strip() == "value_77 = step_77(data) < parse_limit"


def test_a_line_that_is_replaced_on_the_way_is_read_at_both_ends():
    planned = moved(function("parse", 200).replace("value_77 = step_77(data) < parse_limit", "pass"))
    assert planned.lines("read", "old") == [HEAD, "value_77 = step_77(data) < parse_limit", last(200)]


def test_a_line_dropped_on_the_way_is_read_and_so_is_the_spot():
    planned = moved(function("parse", 200).replace("    value_77 = step_77(data) < parse_limit\n", ""))
    assert "value_77 = step_77(data) < parse_limit" in planned.lines("read", "old")
    assert [line.split()[0] for line in planned.read] == ["def", "value_76", "value_78", "value_199"]


def test_a_line_that_leaves_its_block_on_the_way_is_read():
    origin = function("parse") + "    if data:\n        first()\n        second()\n"
    assert moved(origin.replace("        second", "    second"), origin).read == [HEAD, "first()", "second()"]


def test_a_sweep_that_touches_a_moved_function_is_read_where_it_lands():
    origin = function("parse", 40).replace("    value_20", "    fetch_user(data)\n    value_20")
    callers = {f"c{n}.py": "fetch_user(key)\n" for n in range(9)}
    after = {path: text.replace("fetch", "load") for path, text in (callers | {"b.py": origin}).items()}
    planned = Planned({"a.py": KEPT + origin} | callers, {"a.py": KEPT} | after)
    assert planned.read == [HEAD, "load_user(data)", last(40), "load_user(key)"]


def test_a_file_is_split_and_files_are_merged():
    names = ("one", "three", "two")
    parts = {f"{name}.py": function(name) for name in names}
    whole = {"all.py": "\n\n".join(parts.values())}
    edges = [line for name in names for line in (f"def {name}(data):", last(name=name))]
    assert Planned(whole, parts).read == Planned(parts, whole).read == edges


def test_declarations_swap_places_in_a_file():
    first, second = function("first"), function("second", 25)
    assert Planned({"a.py": first + second}, {"a.py": second + first}).read == ["def first(data):", last(name="first")]


@pytest.mark.parametrize("head", ["class Other:", "if DEBUG:"])
def test_a_declaration_moves_to_another_depth(head):
    assert moved(f"{head}\n" + function("parse", 20, "    "), function("parse")).read == [head, HEAD, last()]


def test_what_follows_a_moved_function_is_drawn_at_both_ends(repo):
    origin, landing = (
        "class Cart:\n    a = 1\n\n%s    limit = 5\n",
        "def save(db):\n    db.add()\n\n%s    db.commit()\n",
    )
    method = function("parse", 40, "    ") + "\n"
    repo.change({"a.py": origin % method, "b.py": landing % ""}, {"a.py": origin % "", "b.py": landing % method})
    repo.plan()
    shown = repo.run("show").stdout
    assert ("limit = 5" in shown, "db.commit()" in shown, "value_20" in shown) == (True, True, False)


def statements(count, indent, start=0):
    return "".join(f"{indent}total_{n} = weigh(rows, {n})\n" for n in range(start, start + count))


def extracted(lines):
    rest = function("kept", 60) + "def b(rows):\n    go()\n"
    return Planned(
        {"a.py": f"def a(rows):\n{lines}    run()\n{rest}"}, {"a.py": f"def a(rows):\n    run()\n{rest}{lines}"}
    )


def test_a_few_moved_lines_do_not_interrupt_new_code():
    planned = extracted(statements(9, "    "))
    assert [(hunk.action, hunk.moved_with) for hunk in planned.plan.hunks] == [("read", ())] * 2


def test_a_return_among_moved_statements_is_read():
    lines = statements(20, "    ") + "    if done:\n        return\n" + statements(20, "    ", 20)
    assert extracted(lines).read == ["total_0 = weigh(rows, 0)", "return", "total_39 = weigh(rows, 39)"]


def wrapped(edit=lambda text: text):
    """Git cuts the block into a hunk for each paragraph."""
    paragraphs = ["\n".join(statements(5, indent, 5 * n) for n in range(8)) for indent in ("    ", "        ")]
    before = f"def a(rows):\n{paragraphs[0]}    run()\n"
    return {"a.py": before}, {"a.py": edit(f"def a(rows):\n    with span:\n{paragraphs[1]}    run()\n")}


def test_code_that_is_only_indented_or_dedented_shows_its_edges():
    edges = ["total_0 = weigh(rows, 0)", "total_39 = weigh(rows, 39)"]
    assert Planned(*wrapped()).read == ["with span:", *edges]
    assert Planned(*reversed(wrapped())).read == edges


@pytest.mark.parametrize(
    ("old", "new", "shown"),
    [
        ("weigh(rows, 22)", "weigh(rows, 2)", "total_22 = weigh(rows, 2)"),
        ("        total_22", "    if late:\n        total_22", "if late:"),
        ("        total_39", "    total_39", "total_38 = weigh(rows, 38)"),
        ("total_22 = weigh(rows, 22)\n        total_23 = weigh(rows, 23)", "total_22 = 0", "total_22 = 0"),
    ],
)
def test_an_edit_in_indented_code_is_read(old, new, shown):
    planned = Planned(*wrapped(lambda text: text.replace(old, new)))
    assert shown in planned.read
    assert "total_10 = weigh(rows, 10)" in planned.lines("skip", "new")


def test_the_lines_of_a_string_that_is_indented_are_edits():
    text = '    text = """\n' + "".join(f"    word {n}\n" for n in range(30)) + '    """\n'
    deeper = "".join(f"    {line}" for line in text.splitlines(keepends=True))
    assert "move" not in Planned({"a.py": f"def a():\n{text}"}, {"a.py": f"def a():\n    if b:\n{deeper}"}).whys


def test_indented_code_is_drawn_as_it_now_stands(repo):
    repo.change(*wrapped())
    repo.plan()
    shown = repo.run("show").stdout
    assert "changed only in indentation" in shown
    assert ("total_20" in shown, "moved" in shown) == (False, False)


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


def test_a_bracket_that_git_keeps_at_one_end_of_a_move_is_read():
    steps = "".join(f"        step_{n}(data);\n" for n in range(30))
    old = f"fn run(data: u8) {{\n    if data > 0 {{\n{steps}        unlock(data);\n    }}\n}}\n"
    new = old.replace("        unlock(data);\n", "")
    planned = Planned({"a.rs": old, "b.rs": "fn other() {\n    gone();\n}\n"}, {"b.rs": new})
    assert all(hunk.moved_with for hunk in planned.plan.hunks if hunk.why == "move")
    assert "move" in planned.whys


@pytest.mark.parametrize(("closer", "blocks"), [(")", 0), ("last)", 1)])
def test_brackets_alone_are_no_indented_block(closer, blocks):
    def parsed(call, indent):
        text = "".join(f"{indent}{call}_{n}(\n{indent}{closer}\n" for n in range(10))
        return ParsedFile(Version("a.js", b"a.js", 0o100644, None, text.encode()), language_of("a.js"), [(0, 20)])

    assert len(indented_blocks(parsed("check", ""), parsed("verify", "    "), [Span(0, 20, 0, 20)])) == blocks
