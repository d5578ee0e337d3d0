from tests.review.support import function, left, seen_paths

PUSH = {
    "pay.py": function("charge", "limit = 99", "return limit"),
    "api/log.py": function("note", "write(line)", "flush()"),
    "extra.py": "import os\n",
}


def summary(plan):
    paths = {hunk["id"]: hunk["path"] for hunk in plan["hunks"]}
    new, changed = ([paths[name] for name in plan["since"][kind]] for kind in ("new", "changed"))
    return new, changed, [each["path"] for each in plan["since"]["withdrawn"]]


def test_each_version_is_taken_against_its_own_merge_base(change):
    old = change.git("rev-parse", "HEAD")
    change.rebase_onto({"others.py": "import sys\n"})
    change.amend(PUSH)
    plan = change.plan("main...topic", "--since", old)
    assert summary(plan) == (["extra.py"], ["pay.py"], ["api/log.py"])
    assert (plan["since"]["head"], seen_paths(plan)) == (old, ["api/auth.py"])
    assert seen_paths(change.plan()) == [], "it stores no mark"


def test_what_since_counts_as_seen_stays_so_for_mark(change):
    change.commit(PUSH)
    change.plan("--since", "HEAD~")
    assert "Nothing else is left" in change.mark("pay.py", "extra.py")
    assert "--since" in change.run("mark", "--undo", "--all").stderr


def test_last_is_the_version_last_marked_even_once_git_has_dropped_it(change):
    old = change.plan("main...topic")["source"]["head"]
    change.mark("--all")
    change.amend(PUSH)
    change.git("reflog", "expire", "--expire=now", "--all")
    change.git("gc", "-q", "--prune=now")
    plan = change.plan("--since", "last")
    assert summary(plan) == (["extra.py"], ["pay.py"], ["api/log.py"])
    assert (plan["since"]["head"], seen_paths(plan)) == (old, ["api/auth.py"])


def test_last_may_be_uncommitted_work(change):
    change.write(PUSH)
    change.plan()
    change.mark("--all")
    change.commit()
    assert summary(change.plan("--since", "last")) == ([], [], [])


def test_last_leaves_to_be_read_what_was_never_marked(change):
    change.plan()
    change.mark("api")
    plan = change.plan("--since", "last")
    assert (summary(plan), left(plan)) == (([], [], []), [("pay.py", 2)])


def test_last_is_of_this_change(change):
    topic = change.plan("main...topic")["source"]["head"]
    change.mark("--all")
    change.git("checkout", "-q", "-b", "other", "main")
    change.commit({"other.py": "import os\n"})
    done = change.run("plan", "--since", "last")
    assert (done.returncode, topic[:12] in done.stderr) == (2, True)
    change.plan()
    change.mark("--all")
    assert change.plan("main...topic", "--since", "last")["since"]["head"] == topic


def test_what_is_outside_a_narrowed_plan_is_not_withdrawn(change):
    change.plan()
    change.mark("--all")
    for version in ("last", "HEAD"):
        assert summary(change.plan("--path", "api", "--since", version)) == ([], [], [])


def test_an_unknown_version_is_a_usage_error(change):
    assert [change.run("plan", "--since", version).returncode for version in ("last", "nowhere", "")] == [2, 2, 2]


def test_a_withdrawn_function_is_not_hidden_by_an_edit_beside_it(repo):
    first, second, third = (function(name, *(f"{name}_{n}()" for n in range(20))) for name in ("one", "two", "three"))
    repo.change({"a.py": "import os\n"}, {"a.py": f"import os\n{first}{second}{third}"})
    repo.commit({"a.py": f"import os\n{first}{third.replace('three_5', 'other')}"})
    plan = repo.plan("--since", "HEAD~")
    assert [each["scope"] for each in plan["since"]["withdrawn"]] == ["two"]
    assert (len(plan["since"]["changed"]), left(plan)) == (1, [("a.py", 31)])
