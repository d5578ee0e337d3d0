"""The tree of declarations in the text views, a second round, and the blocks of a long new file."""

import pytest

from differential.model.plan import OutlineEntry
from differential.views import outline
from differential.views.index import Index
from tests.support import alter
from tests.views.sample import shop, squeezed

CLIENT = "class Client:\n    def send(self, body{}):\n        return post(body{})\n"
SYNC = "def sync(client: Client, other):\n    client.send(1)\n    other.send(2)\n"
DELAYS = "def next_delay(attempt):\n    return 2**attempt\n\n\ndef jitter(delay):\n    return delay / 3\n"
IMPORT = "from retry import next_delay\n\n\n"
BEFORE = {
    "client.py": CLIENT.format("", ""),
    "jobs.py": f"from client import Client\n\n\n{SYNC}",
    "retry.py": "LIMIT = 4\n",
}
AFTER = {
    "client.py": IMPORT + CLIENT.format(", retry=0", ", next_delay(retry)"),
    "retry.py": f"LIMIT = 4\n\n\n{DELAYS}",
    "tests/test_retry.py": f"{IMPORT}def test_waits_longer():\n    assert next_delay(2) == 4\n",
}


@pytest.fixture
def feature(repo):
    repo.change(BEFORE, AFTER)
    return repo


def test_code_is_a_tree_with_its_tests_and_other_callers_and_tests_follow(feature):
    screen = squeezed(feature.run("plan").stdout)
    parts = [
        "Read closely",
        "~ Client.send(+retry) 4 no test found · 1 other caller, maybe 1 more",
        "└ + next_delay 2 1 test",
        "+ jitter 2 no test found",
        "Tests g",
        "for g1 + test_waits_longer",
    ]
    assert sorted(parts, key=screen.index) == parts
    assert "└ `+ next_delay` · 2 lines · 1 test" in feature.run("plan", "--format", "markdown").stdout


def test_explain_gives_the_places_of_callers_and_tests(feature):
    feature.run("plan")
    group = squeezed(feature.run("explain", "g1").stdout)
    assert "~ Client.send(+retry) client.py:5 1 other caller, maybe 1 more jobs.py:5 sync no test found" in group
    assert "└ + next_delay retry.py:4 1 test tests/test_retry.py:4 test_waits_longer · changed" in group
    line = feature.run("explain", "client.py:6").stdout
    assert "jobs.py:5" in line and "+ next_delay" not in line


@pytest.mark.parametrize("columns", [24, 40, 60])
def test_a_narrow_terminal_loses_no_name(feature, columns):
    screen = feature.run("plan", env={"COLUMNS": str(columns)}).stdout
    assert max(map(len, screen.splitlines())) <= max(columns, 40)
    assert all(name in squeezed(screen) for name in ("next_delay", "jitter", "1 other caller"))


def test_a_type_is_not_repeated_where_the_rows_are_short_of_room(repo):
    owner = "ConnectionPoolWithRetriesAndCircuitBreaker"
    text = f"class {owner}:\n    def open_all(self):\n        {{}}\n\n    def close_all(self):\n        {{}}\n"
    repo.change({"pool.py": text.format("a()", "b()")}, {"pool.py": text.format("c(1)", "return d")})
    narrow, wide = (repo.run("plan", env={"COLUMNS": columns}).stdout for columns in ("70", "120"))
    assert (f"~ {owner}.open_all" in narrow, "~ .close_all" in narrow, "~ .close_all" in wide) == (True, True, False)


def test_hunks_are_named_only_for_whoever_asks(feature):
    feature.run("plan")
    assert " h1\n" not in feature.run("show").stdout
    assert " h1\n" in feature.run("show", "h1").stdout
    assert " h1\n" in feature.run("show", "--ids").stdout.replace(" h0 h1", " h1")


def test_a_second_round_has_only_what_is_left_under_its_own_name(feature):
    feature.run("plan")
    feature.run("mark", "--all")
    feature.write({"retry.py": AFTER["retry.py"].replace("/ 3", "/ 5")})
    screen = feature.run("plan").stdout
    assert "2 lines left" in screen and "+ jitter" in screen and "\nSeen  g" in screen
    assert not any(old in screen for old in ("+ next_delay", "~ Client.send", "test_waits_longer", "█"))
    assert "── retry.py:9 · jitter · against what you saw ─" in feature.run("show").stdout


def test_a_long_new_file_has_a_block_for_each_declaration_and_draws_no_line_twice(repo):
    def body(number):
        return "".join(f"    x = step_{number}_{line}(x{', 1' * line})\n" for line in range(6 + number))

    text = "\n\n".join(f"def part{number}(x):\n{body(number)}" for number in range(6))
    repo.change({"README.md": "Hi.\n"}, {"parts.py": text})
    repo.run("plan")
    view = repo.run("show").stdout
    assert [f"· part{number} ─" in view for number in range(1, 6)] == [True] * 5
    assert "┆" not in view and all(view.count(line) == 1 for line in text.splitlines() if line)
    assert repo.run("show", "-U", "5").stdout.count("── parts.py") == 1


def drawn(shape, most=None):
    """The branches and names of a tree, from names that are indented by their depth and end in their size."""
    plan, _ = shop()
    blank = dict.fromkeys(("old_name", "old_signature", "new_signature")) | {"public": False, "path": "a.py", "line": 1}
    blank |= {"change": "added", "kind": "function", "added_parameters": (), "removed_parameters": ()}
    entries = [OutlineEntry(name=each.strip(), depth=each.count(" "), lines=int(each[-1]), **blank) for each in shape]
    group = plan.groups[0]
    alter(group, outline=entries)
    rows = outline.tree(group, Index(plan))
    return [row.branch + row.entry.name for row in (outline.pruned(rows, most) if most else rows)]


def test_branches_join_each_row_to_its_user():
    assert drawn(["a1", " b1", "  c1", " d1", "  e1", "f1"]) == ["a1", "├ b1", "│ └ c1", "└ d1", "  └ e1", "f1"]


def test_a_tree_that_is_cut_keeps_the_weightiest_rows_and_the_way_to_them():
    shape = ["a1", " b1", "  c9", " d2", "f5"]
    assert drawn(shape, 4) == ["a1", "└ b1", "  └ c9", "f5"]
    assert drawn(shape, 2) == ["a1", "f5"]


def test_docs_have_their_headings_and_a_group_that_declares_nothing_its_files(repo):
    docs = "# Install\n\n{}\n"
    before = {"docs/a.md": docs.format("Old."), "docs/b.md": docs.format("Gone.").replace("Install", "Upgrade")}
    after = {path: text.replace("\n\n", "\n\nNew.\nWords.\nOf it.\nAll.\n") for path, text in before.items()}
    for name in "abcd":
        before[f"run/{name}.sh"], after[f"run/{name}.sh"] = "start\n", f"start\n{name} 1\n{name}{name} | x\nwait\nend\n"
    repo.change(before, after)
    screen = repo.run("plan").stdout
    assert '~ "Install"  ~ "Upgrade"' in screen and "a.sh, b.sh, c.sh and 1 more" in screen
