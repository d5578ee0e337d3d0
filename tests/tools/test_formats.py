"""`show --format`, without --all."""

import json

from tests.classify.test_near_copies import CHARGE, GUARD, REFUND
from tests.tools.support import call, git_bytes, output, plan, sweep


def test_the_patch_has_what_is_read_at_the_lines_of_head(repo):
    sweep(repo)
    plan(repo, "main...topic")
    patch = output(repo, "show", "--format", "patch")
    assert patch.count(b"\n+    user = load_user(key)") == 1 and b"\n# 8 " in patch
    assert b"@@ -6,3 +6,7 @@ retry\n A = 1\n B = 2\n C = 3\n+\n" in patch
    assert git_bytes(repo, "apply", "--numstat", stdin=patch) == b"4\t0\tm8.py\n1\t1\tm0.py\n"
    assert output(repo, "show", "--format", "patch", "--list").count(b"\n+    user = load_user(key)") == 9


def test_text_from_the_change_stays_text(repo):
    repo.change({"a": "x\n"}, {"e\x1b[2J.txt": "\x1b[31mred\u202e\n"})
    plan(repo, "main...topic")
    for format in ("patch", "quickfix", "json"):
        shown = output(repo, "show", "--format", format).decode()
        assert "2J.txt" in shown and "\x1b" not in shown and "\u202e" not in shown


def test_quickfix_opens_from_where_the_user_stands(repo, monkeypatch):
    sweep(repo, {"sub/run.sh": "echo hi\n"})
    plan(repo, "main...topic")
    monkeypatch.chdir(repo.path / "sub")
    lines = output(repo, "show", "--format", "quickfix").decode().splitlines()
    assert sorted(line.partition(": g")[0] for line in lines) == ["../m0.py:2", "../m8.py:9", "run.sh:1"]
    monkeypatch.chdir(repo.path.parent)
    assert (
        output(repo, "show", "m8.py", "--format", "quickfix").decode().startswith(f"{repo.path.resolve()}/m8.py:9: g")
    )


def test_json_has_the_text_of_what_is_left_to_read(repo):
    sweep(repo)
    plan(repo, "main...topic")

    def hunks(*arguments):
        return json.loads(output(repo, "show", "--format", "json", *arguments))["hunks"]

    [site] = hunks("g2")
    assert [site[key] for key in ("group", "before", "old_text", "new_text", "after")] == [
        "g2",
        "def job0(key):\n",
        "    user = fetch_user(key)\n",
        "    user = load_user(key)\n",
        "    return user.part0\n",
    ]
    call(repo, "mark", "g1")
    assert [hunk["id"] for hunk in hunks()] == [site["id"]]
    assert [hunk["seen"] for hunk in hunks("--all")] == [True] + [False] * 9


def test_a_line_that_a_copy_left_out_is_drawn(repo):
    repo.change({"charge.py": CHARGE}, {"refund.py": REFUND.replace(GUARD, "")})
    plan(repo, "main...topic")
    patch = output(repo, "show", "--format", "patch")
    assert f"\n-{GUARD}".encode() in patch and b"step_9(" not in patch
    git_bytes(repo, "apply", "--numstat", stdin=patch)
    hunks = json.loads(output(repo, "show", "--format", "json"))["hunks"]
    assert any(GUARD in (hunk["original_text"] or "") for hunk in hunks)
