import random

import pytest

from differential.grouping.gate import offered_classes
from differential.grouping.local import SITTING, group_locally
from tests.grouping.changes import classify, function, paths_by_label, plan, sites

START = {"README.md": "Hello.\n"}
POLICY = "class RetryPolicy:\n    def next_delay(self, attempt):\n        return self.base * 2**attempt\n"


def test_two_features_in_the_same_folders_are_told_apart(repo):
    before = {"app/client.py": "from core.retry import *\n", "app/billing.py": "from core.invoice import *\n"}
    after = {
        "core/retry.py": POLICY + "".join(f"    limit_{n} = {n}\n" for n in range(30)),
        "app/client.py": before["app/client.py"] + function("send_request", "RetryPolicy", lines=0),
        "tests/test_retry.py": "from core.retry import *\ndef test_it():\n    assert RetryPolicy()\n",
        "core/invoice.py": function("render_invoice", lines=20),
        "app/billing.py": before["app/billing.py"] + function("bill", "render_invoice", lines=0),
    }
    made = plan(classify(repo, before, after))
    assert list(paths_by_label(made).items()) == [
        ("Add RetryPolicy", ["app/client.py", "core/retry.py"]),
        ("Add render_invoice", ["app/billing.py", "core/invoice.py"]),
        ("Tests of RetryPolicy", ["tests/test_retry.py"]),
    ]
    assert [(group.role, group.tests_of) for group in made.groups] == [
        ("source", ()),
        ("source", ()),
        ("test", ("g1",)),
    ]


def test_a_new_dependency_is_read_with_the_code_that_needs_it(repo):
    manifest = '[package]\nname = "a"\n\n[dependencies]\n{}'
    code = "pub fn cache_key(name: &str) -> String {\n" + "".join(f"    step{n}(name, {n});\n" for n in range(20))
    after = {"Cargo.toml": manifest.format('short-hash = "1"\n'), "src/key.rs": code + "    short_hash::of(name)\n}\n"}
    assert paths_by_label(plan(classify(repo, {"Cargo.toml": manifest.format("")}, after))) == {
        "Add cache_key": ["src/key.rs", "Cargo.toml"]
    }


def test_a_list_of_imports_is_read_with_the_feature_whose_name_it_brings_in(repo):
    def files(line):
        return {
            f"app/s{n}.py": f"import os\n{line}\n\n\ndef run{n}():\n    return os, hovered_arrow\n" for n in range(3)
        }

    after = files("from arrow import hovered_arrow\n") | {"arrow.py": function("hovered_arrow", lines=30)}
    made = plan(classify(repo, files(""), after))
    assert [group.label for group in made.groups] == ["Add hovered_arrow"]
    assert [hunk.listed for hunk in made.hunks] == [True, True, True, False]


def test_the_code_that_an_upgrade_needs_is_read_before_it(repo):
    manifest, code = (
        '{{\n  "dependencies": {{\n    "tui": "^{}.0.0"\n  }}\n}}\n',
        "export function main() {{\n  start({})\n}}\n",
    )
    before = {"package.json": manifest.format(1), "src/main.ts": code.format("")}
    after = {"package.json": manifest.format(2), "src/main.ts": code.format("{ thread: false }")}
    assert list(paths_by_label(plan(classify(repo, before, after))).values()) == [["src/main.ts"], ["package.json"]]


def test_a_feature_too_large_for_a_sitting_is_split_into_definition_and_use(repo):
    lines = SITTING * 2 // 3
    client = "from .retry import *\ndef send(self):\n" + "".join(f"    self.a{n} = {n}\n" for n in range(lines))
    before = {"net/client.py": client + "    pass\n"}
    after = {
        "net/retry.py": POLICY + "".join(f"    limit_{n} = {n}\n" for n in range(lines)),
        "net/client.py": "from .retry import *\ndef send(self):\n"
        + "".join(f"    wait{n}(RetryPolicy)\n" for n in range(lines)),
    }
    made = plan(classify(repo, before, after))
    assert list(paths_by_label(made)) == ["Add RetryPolicy", "Change send in net/client.py"]
    assert [(link.group, link.after, link.symbols) for link in made.dependencies] == [("g2", "g1", ("RetryPolicy",))]


@pytest.mark.parametrize(
    ("before", "after", "label"),
    [
        ({"a.py": "x = 1\n"}, {"a.py": "x = 1\n\n\n" + function("tally")}, "Add tally to a.py"),
        ({"a.py": "x = 1\n\n\n" + function("tally")}, {"a.py": "x = 1\n"}, "Remove tally from a.py"),
        ({"a.py": POLICY}, {"a.py": POLICY.replace("2**", "3**")}, "Change RetryPolicy.next_delay: 2 → 3"),
        ({"ci.yml": "jobs:\n  a: 1\n"}, {"ci.yml": "jobs:\n  a: 2\n"}, "Change jobs.a: 1 → 2"),
        (START, {"tests/test_pay.py": function("test_pay")}, "Tests in tests/test_pay.py"),
        (START, {"logo.png": b"\x89PNG\0"}, "Add logo.png"),
        (START, {"README.md": "Hello, you.\n"}, "Docs in README.md"),
        ({"a.py": POLICY}, {"a.py": None, "b.py": POLICY}, "Rename a.py to b.py"),
        ({"a.py": POLICY}, {"a.py": None, "lib/a.py": POLICY}, "Move a.py to lib/"),
        ({"a.py": "x = f( 1,2 )\n"}, {"a.py": "x = f(1, 2)\n"}, "Formatting in a.py"),
        (sites("fetch_user", 3), sites("load_user", 3), "fetch_user → load_user"),
        (
            {"a.py": "x = 1\n\n\n" + function("parse_headers"), "http/util.py": "y = 2\n"},
            {"a.py": "x = 1\n", "http/util.py": "y = 2\n\n\n" + function("parse_headers")},
            "Move parse_headers to http/util.py",
        ),
    ],
)
def test_a_label_says_what_the_change_does(repo, before, after, label):
    assert list(paths_by_label(plan(classify(repo, before, after)))) == [label]


def test_docs_comments_and_snapshots_are_skim_and_still_read(repo):
    before = {"guide.md": "One.\n", "a.py": "# One.\nx = 1\n", "__snapshots__/a.snap": "1\n"}
    after = {"guide.md": "Two.\n", "a.py": "# Three.\nx = 1\n", "__snapshots__/a.snap": "2\n"}
    made = plan(classify(repo, before, after))
    assert {group.effort for group in made.groups} == {"skim"}
    assert {hunk.action for hunk in made.hunks} == {"read"}


def test_a_comment_is_read_with_the_code_that_changes_in_its_file(repo):
    text = "def pay():\n    # {}\n    check()\n    send({})\n\n\ndef other():\n    # {}\n    pass\n"
    made = plan(classify(repo, {"a.py": text.format("Once", 1, "Old")}, {"a.py": text.format("Twice", 2, "New")}))
    effort = {name: group.effort for group in made.groups for name in group.class_ids}
    assert [effort[hunk.class_id] for hunk in made.hunks] == ["close", "close", "close"]


def test_small_sweeps_are_gathered_and_lose_no_saving(repo):
    before, after = sites("fetch_user", 40), sites("load_user", 40)
    for n in range(20):
        before |= sites(f"old_name{n}", 2, f"part{n}")
        after |= sites(f"fresh{n}", 2, f"part{n}")
    classification = classify(repo, before, after)
    made = plan(classification)
    assert list(paths_by_label(made, "skim")) == ["fetch_user → load_user", "Repeated edits"]
    assert made.audit.skipped_hunks == sum(bool(hunk.evidence) for hunk in classification.hunks) == 39 + 20


def test_small_edits_of_several_kinds_share_a_row_that_names_the_largest(repo):
    before, after = (
        sites("fetch_user", 2) | {"a.py": "x = f( 1,2 )\n"},
        sites("load_user", 2) | {"a.py": "x = f(1, 2)\n"},
    )
    [group] = plan(classify(repo, before, after)).groups
    assert (group.label, group.description) == ("fetch_user → load_user, with other edits", "")


def test_one_line_to_skip_is_read_with_the_long_edit_to_its_file(repo):
    kept = "".join(f"kept_{n} = {n}\n" for n in range(20))
    after = {"a.py": f"x = f(1, 2)\n{kept}\n\n{function('tally_up', lines=40)}"}
    assert list(paths_by_label(plan(classify(repo, {"a.py": f"x = f( 1,2 )\n{kept}"}, after)))) == ["Add tally_up"]


def test_a_sweep_keeps_its_row_from_docs_about_something_else(repo):
    before, after = {**START, **sites("fetch_user", 10)}, {"README.md": "Hi.\n", **sites("load_user", 10)}
    assert list(paths_by_label(plan(classify(repo, before, after)))) == ["fetch_user → load_user", "Docs in README.md"]


def test_hundreds_of_unrelated_edits_make_a_short_plan_by_folder(repo):
    after = {f"area{n % 4}/m{n}x.py": function(f"task{n}", lines=5) for n in range(300)}
    groups = paths_by_label(plan(classify(repo, START, after)))
    assert 3 <= len(groups) <= 12
    assert all(len({path.split("/")[0] for path in paths}) == 1 for paths in groups.values())


@pytest.fixture
def mixed(repo):
    before = {**START, **sites("fetch_user", 9), "old.py": function("moving") + "x = 1\n", "new.py": "y = 2\n"}
    after = {
        **sites("load_user", 9),
        "old.py": "x = 1\n",
        "new.py": "y = 2\n" + function("moving"),
        "README.md": "Hi.\n",
    }
    after |= {f"p{n % 3}/m{n}.py": function(f"do_{n}", f"do_{n // 2}", f"do_{n * 7 % 20}") for n in range(20)}
    return classify(repo, before, after)


def test_any_subset_of_the_classes_is_partitioned(mixed):
    offered, draw = offered_classes(mixed), random.Random(0)
    for size in range(len(offered) + 1):
        subset = draw.sample(offered, size)
        groups = group_locally(subset, mixed)
        assert sorted(name for group in groups for name in group.class_ids) == sorted(shape.id for shape in subset)
        assert all(group.class_ids and group.label and group.reason for group in groups)
        assert len({group.label for group in groups}) == len(groups)


@pytest.mark.usefixtures("mixed")
def test_the_plan_does_not_depend_on_the_hash_seed(repo):
    first, second = (repo.plan("main...topic", env={"PYTHONHASHSEED": seed}) for seed in ("1", "2"))
    assert first == second


def test_the_import_that_a_move_leaves_behind_is_read_with_the_move(repo):
    moving, rest = function("parse_headers", lines=20), function("track", "parse_headers")
    before = {"hooks.py": f"import json\n\n\n{moving}\n\n{rest}", "headers.py": function("fold")}
    after = {
        "hooks.py": f"import json\n\nfrom headers import parse_headers\n\n\n{rest}",
        "headers.py": f"{function('fold')}\n\n{moving}",
    }
    made = plan(classify(repo, before, after))
    assert list(paths_by_label(made)) == ["Move parse_headers to headers.py"]
    [added] = (hunk for hunk in made.hunks if hunk.path == "hooks.py" and hunk.new_count)
    assert added.action == "read"
