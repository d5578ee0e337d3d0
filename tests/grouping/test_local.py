import random

import pytest

from differential.grouping.local import SITTING, group_locally
from differential.grouping.noise import offered_classes
from tests.grouping.changes import classify, function, paths_by_label, plan, sites

START = {"README.md": "Hello.\n"}
POLICY = "class RetryPolicy:\n    def next_delay(self, attempt):\n        return self.base * 2**attempt\n"


def test_two_features_in_the_same_folders_are_told_apart(repo):
    before = {"app/client.py": "from core.retry import *\n", "app/billing.py": "from core.invoice import *\n"}
    after = {
        "core/retry.py": POLICY,
        "app/client.py": before["app/client.py"] + function("send_request", "RetryPolicy", lines=0),
        "tests/test_retry.py": "def test_it():\n    assert delays() == [1, 2]\n",
        "core/invoice.py": function("render_invoice"),
        "app/billing.py": before["app/billing.py"] + function("bill", "render_invoice", lines=0),
    }
    assert paths_by_label(plan(classify(repo, before, after))) == {
        "Add RetryPolicy and send_request": ["core/retry.py", "app/client.py", "tests/test_retry.py"],
        "Add render_invoice and bill": ["core/invoice.py", "app/billing.py"],
    }


def test_files_without_symbols_are_joined_by_the_words_that_change(repo):
    before = {"a/x.cfg": "host\n", "b/y.ini": "[db]\n", "c/z.conf": "colour\n"}
    after = {
        "a/x.cfg": "host\npool_size 12\n",
        "b/y.ini": "[db]\npool_size = 12\n",
        "c/z.conf": "colour\ntheme: dark\n",
    }
    assert sorted(paths_by_label(plan(classify(repo, before, after))).values()) == [
        ["a/x.cfg", "b/y.ini"],
        ["c/z.conf"],
    ]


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
    assert list(paths_by_label(made)) == ["Add RetryPolicy", "Use RetryPolicy in net/client.py"]
    assert [(link.group, link.after, link.symbols) for link in made.dependencies] == [("g2", "g1", ("RetryPolicy",))]


@pytest.mark.parametrize(
    ("before", "after", "label"),
    [
        ({"a.py": "x = 1\n"}, {"a.py": "x = 1\n\n\n" + function("tally")}, "Add tally to a.py"),
        ({"a.py": "x = 1\n\n\n" + function("tally")}, {"a.py": "x = 1\n"}, "Remove tally from a.py"),
        ({"a.py": POLICY}, {"a.py": POLICY.replace("2**", "3**")}, "Change RetryPolicy.next_delay in a.py"),
        ({"ci.yml": "jobs:\n  a: 1\n"}, {"ci.yml": "jobs:\n  a: 2\n"}, "Change jobs.a in ci.yml"),
        (START, {"tests/test_pay.py": function("test_pay")}, "Add tests/test_pay.py"),
        (START, {"logo.png": b"\x89PNG\0"}, "Add logo.png"),
        (START, {"README.md": "Hello, you.\n"}, "Update README.md"),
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


def test_a_comment_stays_with_the_code_that_changes_beside_it(repo):
    text = "def pay():\n    # {}\n    check()\n    send({})\n\n\ndef other():\n    # {}\n    pass\n"
    made = plan(classify(repo, {"a.py": text.format("Once", 1, "Old")}, {"a.py": text.format("Twice", 2, "New")}))
    effort = {name: group.effort for group in made.groups for name in group.class_ids}
    assert [effort[hunk.class_id] for hunk in made.hunks] == ["close", "close", "skim"]


def test_small_sweeps_are_gathered_and_lose_no_saving(repo):
    before, after = sites("fetch_user", 40), sites("load_user", 40)
    for n in range(20):
        before |= sites(f"old_name{n}", 2, f"part{n}")
        after |= sites(f"fresh{n}", 2, f"part{n}")
    classification = classify(repo, before, after)
    made = plan(classification)
    assert list(paths_by_label(made, "skim")) == ["fetch_user → load_user", "Edits such as old_name0 → fresh0"]
    assert made.audit.skipped_hunks == sum(bool(hunk.evidence) for hunk in classification.hunks) == 39 + 20


def test_what_is_gathered_is_named_by_its_largest_part_and_described_by_the_rest(repo):
    made = plan(classify(repo, {**START, **sites("fetch_user", 4)}, {"README.md": "Hi.\n", **sites("load_user", 4)}))
    [group] = made.groups
    assert (group.label, group.description) == ("fetch_user → load_user", "Also: Update README.md.")


def test_a_sweep_keeps_its_row_from_docs_about_something_else(repo):
    before, after = {**START, **sites("fetch_user", 10)}, {"README.md": "Hi.\n", **sites("load_user", 10)}
    assert list(paths_by_label(plan(classify(repo, before, after)))) == ["fetch_user → load_user", "Update README.md"]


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
