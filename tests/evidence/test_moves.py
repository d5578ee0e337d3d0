import pytest

from tests.evidence.planning import Planned


def function(name, lines=20, indent=""):
    body = [f"def {name}(data):"] + [f"    value_{n} = step_{n}(data) < {name}_limit" for n in range(lines)]
    return "".join(f"{indent}{line}\n" for line in body)


KEPT = function("kept", 30)


def moved(landing, origin=None):
    origin = origin or function("parse", 200)
    return Planned({"a.py": f"{KEPT}\n\n{origin}", "b.py": "X = 1\n"}, {"a.py": KEPT, "b.py": f"X = 1\n\n\n{landing}"})


def test_a_whole_declaration_moves_unread():
    planned = moved(function("parse", 200))
    origin, landing = planned.plan.hunks
    assert planned.whys == {"move"}
    assert (origin.moved_with, landing.moved_with) == ([landing.id], [origin.id])
    assert planned.plan.classes[0].summary == "Move parse to b.py"


def test_a_flip_in_a_moved_function_is_read_and_the_rest_is_a_move():
    planned = moved(function("parse", 200).replace("step_77(data) <", "step_77(data) >"))
    assert planned.read == ["value_77 = step_77(data) > parse_limit"]
    assert planned.lines("read", "old") == ["value_77 = step_77(data) < parse_limit"]


def test_a_line_dropped_on_the_way_is_read_and_so_is_the_spot():
    planned = moved(function("parse", 200).replace("    value_77 = step_77(data) < parse_limit\n", ""))
    assert "value_77 = step_77(data) < parse_limit" in planned.lines("read", "old")
    assert [line.split()[0] for line in planned.read] == ["value_76", "value_78"]


def test_a_line_that_leaves_its_block_on_the_way_is_read():
    origin = function("parse") + "    if data:\n        first()\n        second()\n"
    assert moved(origin.replace("        second", "    second"), origin).read == ["second()"]


def test_a_sweep_that_touches_a_moved_function_is_a_repeat():
    origin = function("parse") + "    return fetch_user(data)\n"
    before = {"a.py": KEPT + origin, "c.py": "fetch_user(key)\n"}
    planned = Planned(before, {"a.py": KEPT, "b.py": origin.replace("fetch", "load"), "c.py": "load_user(key)\n"})
    assert planned.read == ["load_user(key)"]


def test_a_file_is_split_and_files_are_merged():
    parts = {f"{name}.py": function(name) for name in ("one", "two", "three")}
    whole = {"all.py": "\n\n".join(parts.values())}
    assert Planned(whole, parts).whys == Planned(parts, whole).whys == {"move"}


def test_declarations_swap_places_in_a_file():
    first, second = function("first"), function("second", 25)
    assert Planned({"a.py": first + second}, {"a.py": second + first}).whys == {"move"}


@pytest.mark.parametrize("head", ["class Other:\n", "if DEBUG:\n"])
def test_where_the_scope_changes_the_landing_is_read(head):
    planned = moved(head + function("parse", 20, "    "), function("parse"))
    assert len(planned.read) == 22
    assert planned.lines("read", "old") == []


def test_a_function_that_moves_into_the_tests_is_read_where_it_left():
    planned = Planned({"a.py": KEPT + function("parse")}, {"a.py": KEPT, "tests/test_a.py": function("parse")})
    assert planned.whys == {None}


@pytest.mark.parametrize(
    ("path", "moving", "crossed"),
    [
        ("a.py", function("main", 3), 'if __name__ == "__main__":\n    main()\n'),
        ("a.py", "class Base:\n    pass\n", "class Child(Base):\n    pass\n"),
        ("a.py", '@app.get("/me")\n' + function("me", 3), '@app.get("/{name}")\n' + function("user", 3)),
        ("a.js", "const run = () => {\n  go()\n}\n", "run()\n"),
        ("a.c", "struct packet {\n\tchar kind;\n\tint size;\n};\n", "#pragma pack(pop)\n"),
    ],
)
def test_a_declaration_that_crosses_what_depends_on_order_is_read(path, moving, crossed):
    crossed += {"py": KEPT, "js": "function kept() {\n" + "  go()\n" * 9 + "}\n", "c": "int kept;\n" * 9}[path[2:]]
    assert moving.split("\n")[0] in Planned({path: moving + crossed}, {path: crossed + moving}).read


@pytest.mark.parametrize(
    ("origin", "landing", "head", "text"),
    [
        ("a.go", "a_linux.go", "package a\n", "func run() {\n\tgo_on()\n}\n"),
        ("tests/test_a.py", "tests/helpers.py", "import os\n", function("test_pay", 3)),
        ("a/a.py", "b/b.py", "import os\n", "def here():\n    return __file__\n"),
        ("a.py", "b.py", "parse = None\n", function("parse", 3)),
    ],
)
def test_a_declaration_is_read_in_a_file_that_gives_it_another_meaning(origin, landing, head, text):
    planned = Planned({origin: head + text, landing: head}, {origin: head, landing: head + text})
    assert planned.read_paths == {landing}


def test_a_method_that_moves_to_another_class_under_the_same_annotation_is_read():
    method, shell = "  void pay() {\n    charge();\n  }\n", "@Controller\nclass %s {\n%s}\n"
    before = {"A.java": shell % ("A", method), "B.java": shell % ("B", "")}
    assert Planned(before, {"A.java": shell % ("A", ""), "B.java": shell % ("B", method)}).read_paths == {"B.java"}


@pytest.mark.parametrize("first", ["context.push('a')", "test('a')", "it('runs', () => run())"])
def test_a_call_that_looks_like_a_test_block_does_not_move_unread(first):
    lines = [f"  {first}\n", "  emit(node)\n", "  emit(more)\n"]
    before, after = ("function write() {\n" + "".join(body) + "}\n" for body in (lines, [*lines[1:], lines[0]]))
    assert Planned({"a.js": before}, {"a.js": after}).read == [first]


def test_test_blocks_swap_places_unread():
    first, second = (
        f"it('{name}', async () => {{\n" + f"  check({name})\n" * n + "})\n" for name, n in (("a", 3), ("b", 9))
    )
    assert "move" in Planned({"a.spec.js": first + second}, {"a.spec.js": second + first}).whys


def test_a_decorator_that_stays_behind_is_noticed():
    before = {"a.py": "@requires_admin\n" + function("parse") + KEPT}
    planned = Planned(before, {"a.py": "@requires_admin\n" + KEPT, "b.py": function("parse")})
    assert "def parse(data):" in planned.read


@pytest.mark.parametrize("count", [1, 6])
@pytest.mark.parametrize("landing", ["def b():\n    go()\n%s", "def b():\n    go()\n    if DEBUG:\n%s"])
def test_the_landing_of_statements_is_read(landing, count):
    lines = "".join(f"    check_auth_{n}()\n" for n in range(count))
    deeper = lines.replace("    ", "        ") if "if" in landing else lines
    before = f"def a():\n{lines}    run()\n{KEPT}def b():\n    go()\n"
    planned = Planned({"a.py": before}, {"a.py": f"def a():\n    run()\n{KEPT}{landing % deeper}"})
    assert set(lines.split()) <= set(planned.read)
    assert len(planned.lines("skip", "old")) == (count if count > 1 else 0)


def test_top_level_assignments_do_not_move_unread():
    table = "TABLE = [\n" + "".join(f"    item_{n},\n" for n in range(10)) + "]\n"
    assert len(moved(table, table).read) == 12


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
    assert read_in_copy(planned) == [1, 2, 31]
    [repeat] = [hunk for hunk in planned.plan.hunks if hunk.why]
    assert [hunk.path for hunk in planned.plan.hunks if hunk.id in repeat.shown_by] == ["a.py"]


def test_a_copy_that_drops_or_swaps_lines_is_read_there():
    assert 17 in read_in_copy(copy_of([*range(15), *range(16, 30)]))
    assert {17, 18} <= set(read_in_copy(copy_of([*range(15), 16, 15, *range(17, 30)])))


def test_a_short_copy_is_read():
    assert copy_of(range(5)).whys == {None}
