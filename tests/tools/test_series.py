"""The whole patch and the stack both give head, however the hunks are dealt among groups."""

import os
from dataclasses import replace
from itertools import permutations

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from bench.corpus import classified, planned
from differential.errors import DifferentialError
from differential.git import limits, stack
from differential.git.series import Series
from differential.model.change import Span
from tests.git.reading import import_tree, opened, posix_only
from tests.git.test_round_trip import trees
from tests.support import Repo
from tests.tools.support import answer, applied, call, git_bytes, ids_of, output, plan, request, sweep, tree

WHOLE = "show", "--format", "patch", "--all"
LONG = "".join(f"value_{n} = compute({n}, {n * n})\n" for n in range(30))
FUNCTIONS = [f"def {name}(x):\n" + "".join(f"    x = {name}_{n}(x)\n" for n in range(24)) for name in ("a", "b", "c")]
ODD = [b"sp ace ", b'q"\n\t\\', b"caf\xe9", "é.txt".encode(), b"-x", b"e\x1b[31m"]
CHANGES = {
    "binaries": ({"a": b"\0\1" * 9, "b": b"\0\xff"}, {"a": bytes(range(256)) * 3, "c": b"\0\xfe\xfd"}),
    "modes": ({"a": "x\n", "b": LONG}, {"a": ("100755", "x\n"), "b": ("100755", LONG + "y\n")}),
    "renames": ({"a.py": LONG, "e": b"\0\xff"}, {"d/b.py": f"import os\n{LONG}end()\n", "f": b"\0\xff"}),
    "symlinks": (
        {"a": ("120000", "x"), "b": "text\n", "c": ("120000", "y")},
        {"a": ("120000", "z"), "b": ("120000", "a"), "c": "y"},
    ),
    "submodules": (
        {"a": ("160000", "1" * 40), "b": ("160000", "2" * 40), "c": "text\n"},
        {"a": ("160000", "3" * 40), "b": "text too\n", "c": ("160000", "4" * 40), "d": ("160000", "5" * 40)},
    ),
    "line ends": ({"a": "x\r\ny\r\n", "b": "x\n", "c": "x"}, {"a": "x\r\nz\r\n", "b": "x\r\n", "c": "x\n"}),
    "no final newline": ({"a.py": "import os"}, {"a.py": "import os\n" + "".join(FUNCTIONS).rstrip()}),
    "odd paths": ({path: path + b"\n" for path in ODD[:4]}, {path: b"new " + path for path in ODD[1:]}),
    "file and folder": (
        {"a": LONG, "b/c": "y\n", "l": ("120000", "b")},
        {"a/a": LONG, "a/z": "z\n", "b": "", "l/m": ""},
    ),
    "whole files": (
        {"old.py": "".join(FUNCTIONS), "e": ""},
        {"new.py": "".join(FUNCTIONS).upper().replace("DEF", "def")},
    ),
}
if os.name == "nt":  # Git there refuses such names, even in the index.
    del CHANGES["odd paths"]


def scattered(repo, *revisions, backwards=False):
    """Plans it with a group for each class."""
    asked = request(repo, *revisions)
    ids = ids_of(asked)[:: -1 if backwards else 1]
    return plan(repo, *revisions, "--groups", "-", stdin=answer(asked, *([name] for name in ids)))


def assert_both_give(repo, base, head):
    assert applied(repo, base, output(repo, *WHOLE)) == head
    assert tree(repo, output(repo, "stack").decode().strip()) == head
    git_bytes(repo, "fsck", "--no-dangling")
    for_pagers = output(repo, "show", "--format", "patch")
    if b"\ndiff --git " in for_pagers:
        git_bytes(repo, "apply", "--numstat", stdin=for_pagers)


@posix_only
@pytest.mark.parametrize("name", CHANGES)
def test_each_kind_of_change(repo, name):
    for branch, files in zip(("before", "after"), CHANGES[name], strict=True):
        import_tree(repo, branch, files)
    scattered(repo, "before", "after")
    assert_both_give(repo, "before", tree(repo, "after"))
    repo.git("checkout", "-q", "before")
    git_bytes(repo, "apply", "--index", stdin=output(repo, *WHOLE))
    assert repo.git("write-tree") == tree(repo, "after")
    assert repo.git("ls-files", "--others", "--modified") == ""


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(trees(), st.booleans())
def test_random_trees(repo, sides, backwards):
    for branch, files in zip(("before", "after"), sides, strict=True):
        import_tree(repo, branch, files)
    if scattered(repo, "before", "after", backwards=backwards)["hunks"]:
        assert_both_give(repo, "before", tree(repo, "after"))


@pytest.mark.parametrize(("old", "new"), [("a", "a\nb\nc"), ("a\nb\nc", "a"), ("a\nb", "x\ny\nz\n")])
def test_pieces_of_an_unended_file_in_any_order(repo, old, new):
    repo.change({"f": old}, {"f": new})
    made = planned(classified(repo.path, "main", "topic"))
    olds, news = old.count("\n") + 1, len(new.splitlines())
    spans = [(n, int(n < olds), n, int(n < news)) for n in range(3)]
    hunks = [
        replace(made.hunks[0], id=f"h{n}", span=Span(min(a, olds), min(a + b, olds), min(c, news), min(c + d, news)))
        for n, (a, b, c, d) in enumerate(spans)
    ]
    made = replace(made, hunks=hunks)
    series = Series(opened(repo), made, {"f": (old.encode(), new.encode())}, False, None)
    for order in permutations(made.hunks):
        text = old.encode()
        for [step] in series.steps([[hunk] for hunk in order]):
            before, after = ([line.text for line in step.lines if line.sign != other] for other in (b"+", b"-"))
            assert before == text.splitlines(keepends=True)
            text = b"".join(after)
        assert text == new.encode()


@posix_only
@pytest.mark.parametrize("flag", ["--uncommitted", "--staged"])
def test_uncommitted_work(repo, flag):
    repo.commit({"a.py": LONG, "gone": "x\n", "pic": b"\0\xff", "crlf.txt": "a\n", ".gitattributes": "*.txt text\n"})
    repo.write({"a.py": None, "b.py": LONG + "z = 1", "gone": None, "pic": b"\0\xfe", "crlf.txt": "a\r\nb\r\n"})
    os.symlink("b.py", repo.path / "link")
    if flag == "--staged":
        repo.git("add", "-A")
    plan(repo, flag)
    repo.write({"out.patch": ""})  # As the shell makes it for `> out.patch`.
    status = repo.git("status", "--porcelain")
    patch, ref = output(repo, *WHOLE), output(repo, "stack").decode().strip()
    assert repo.git("status", "--porcelain") == status
    repo.write({"out.patch": None})
    repo.git("add", "-A")
    assert applied(repo, "HEAD", patch) == tree(repo, ref) == repo.git("write-tree")


def test_work_that_has_changed_since_is_refused_but_can_be_read(repo):
    repo.commit({"a": "1\n"})
    repo.write({"a": "2\n"})
    plan(repo, "--uncommitted")
    repo.write({"a": "3\n"})
    for command in (WHOLE, ("stack",)):
        with pytest.raises(DifferentialError, match="a has changed since"):
            call(repo, *command)
    assert b"-1\n+2\n" in output(repo, "show", "--format", "patch")


def test_a_second_round(repo):
    repo.change({"a.py": "import os\n"}, {"a.py": "import os\n" + "".join(FUNCTIONS)})
    plan(repo, "main...topic")
    call(repo, "mark", "--all")
    repo.commit({"a.py": "import os\n" + "".join(FUNCTIONS).replace("b_7(x)", "b_7(x, 2)")})
    hunks = plan(repo, "main...topic")["hunks"]
    assert [hunk["original"]["side"] for hunk in hunks if hunk["original"]] == ["seen"]
    assert_both_give(repo, "main", tree(repo, "topic"))
    lines = output(repo, "show", "--format", "patch").splitlines()
    assert [line for line in lines if line[:2] in (b"- ", b"+ ")] == [b"-    x = b_7(x)", b"+    x = b_7(x, 2)"]


def test_the_stack_parts_what_is_read_from_what_is_skipped(repo, monkeypatch):
    sweep(repo)
    plan(repo, "main...topic")
    refs = repo.git("for-each-ref")
    assert output(repo, "stack") == b"refs/differential/stack\n"
    assert repo.git("for-each-ref", "refs/heads") == refs
    assert repo.git("for-each-ref", "--format=%(refname)", "refs/differential") == stack.REF
    subjects = repo.git("log", "--reverse", "--format=%s", f"main..{stack.REF}").splitlines()
    assert [subject.partition(":")[0] for subject in subjects] == ["g1 read closely", "g2 skim", "g2 skip"]
    assert repo.git("diff", "--shortstat", f"{stack.REF}^!").startswith("8 files changed, 8 insertions")
    first = repo.git("rev-parse", stack.REF)
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2027-01-01T00:00:00Z")
    repo.git("update-ref", "-d", stack.REF)
    plan(repo, "main...topic")
    call(repo, "stack")
    assert repo.git("rev-parse", stack.REF) == first


def test_a_stack_that_misses_head_moves_no_ref(repo, monkeypatch):
    sweep(repo)
    plan(repo, "main...topic")
    changes = stack._changes
    monkeypatch.setattr(stack, "_changes", lambda files, on_disk: changes(files[1:], on_disk))
    with pytest.raises(DifferentialError, match="do not add up"):
        call(repo, "stack")
    assert repo.git("for-each-ref", "refs/differential") == ""


@pytest.mark.parametrize("arguments", ["main...topic --path m8.py", "main^{tree} topic^{tree}", "main^!"])
def test_a_stack_of_a_part_of_trees_or_of_a_root(repo, arguments):
    sweep(repo)
    head = plan(repo, *arguments.split())["source"]["head"]
    call(repo, "stack")
    assert tree(repo, stack.REF) == tree(repo, head)


def test_one_group_applies_to_the_base_alone(repo):
    sweep(repo)
    plan(repo, "main...topic")
    made = applied(repo, "main", output(repo, *WHOLE, "g1"))
    assert repo.git("diff", "--numstat", "main", made) == "4\t0\tm8.py"


def test_sha256_and_a_file_that_is_not_analysed(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FILE_LINES", 10)
    repo = Repo.create(tmp_path / "new", "--object-format=sha256")
    repo.change({"long.py": LONG, "a": "x\n"}, {"long.py": LONG + "z = 1\n", "a": None, "pic": b"\0\xff"})
    made = plan(repo, "main", "--patch", "-", stdin=git_bytes(repo, "format-patch", "--stdout", "main"))
    assert "not_analysed" in [hunk["kind"] for hunk in made["hunks"]]
    assert_both_give(repo, "main", tree(repo, "topic"))


@pytest.mark.parametrize(("path", "is_staged"), [(".env", False), ("m0.py", False), ("notes.txt", True)])
def test_uncommitted_work_enters_no_ref(repo, path, is_staged):
    plan(sweep(repo))
    assert output(repo, "stack").decode().strip() == stack.REF
    repo.write({path: "hunter2\n"})
    if is_staged:
        repo.git("add", path)
    plan(repo)
    name = output(repo, "stack").decode().strip()
    assert repo.git("show", f"{name}:{path}") == "hunter2"
    assert repo.git("for-each-ref", "refs/differential") == ""


@posix_only
def test_a_file_that_only_its_owner_may_read_is_not_copied_to_the_object_store(repo):
    sweep(repo).write({".env": "hunter2\n"})
    (repo.path / ".env").chmod(0o600)
    (repo.path / ".git/objects").chmod(0o755)
    plan(repo)
    assert ".env is left out" in call(repo, "stack").stderr
    assert tree(repo, stack.REF) == tree(repo, "topic")
    assert b"hunter2" not in git_bytes(repo, "cat-file", "--batch-all-objects", "--batch")


@posix_only
def test_no_command_reads_a_large_untracked_file(repo):
    """Git would run the filter to read it."""
    sweep(repo).write({".git/info/attributes": "dump filter=spy\n"})
    repo.git("config", "filter.spy.clean", "touch .git/was-read; cat")
    with open(repo.path / "dump", "wb") as dump:
        dump.truncate(limits.FILE_BYTES + 1)
    assert [hunk["kind"] for hunk in plan(repo)["hunks"] if hunk["path"] == "dump"] == ["not_analysed"]
    assert call(repo, "show").stderr == ""
    call(repo, "mark", "--all")
    for command in (WHOLE, ("stack",)):
        assert "dump is left out (larger than 16 MB)" in call(repo, *command).stderr
    assert_both_give(repo, "main", tree(repo, "topic"))
    assert not (repo.path / ".git/was-read").exists()
    with open(repo.path / "dump", "ab") as dump:
        dump.write(b"more")
    assert "dump has changed" in call(repo, "show").stderr
