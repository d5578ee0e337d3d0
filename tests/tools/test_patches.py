"""`plan --patch`."""

import os
import re
from email import policy
from email.message import EmailMessage

import pytest

from differential.errors import DifferentialError
from differential.git.patches import apply_patch
from tests.git.reading import import_tree, opened, posix_only
from tests.support import Repo
from tests.tools.support import call, git_bytes, output, plan, sweep, tree
from tests.tools.test_series import CHANGES

BINARY = b"diff --git a/p b/p\nnew file mode 100644\nindex 0000000..1234567\nBinary files /dev/null and b/p differ\n"


@pytest.fixture
def change(repo):
    sweep(repo).commit({"dos.txt": "café\r\n", "sub/new.py": "x = 1\n"}, "[docs] Say café")
    repo.git("checkout", "-q", "main")
    return repo


def diff(repo, *options):
    return git_bytes(repo, "diff", *options, "main", "topic")


def mailbox(repo, *options):
    return git_bytes(repo, "format-patch", "--stdout", *options, "main..topic")


@posix_only
@pytest.mark.parametrize("name", CHANGES)
def test_a_patch_has_the_hunks_and_actions_of_its_range(repo, name):
    for branch, files in zip(("main", "topic"), CHANGES[name], strict=True):
        import_tree(repo, branch, files)
    made = plan(repo, "--patch", "-", stdin=diff(repo, "--binary"))
    assert made["hunks"] == plan(repo, "main..topic")["hunks"]


@pytest.mark.parametrize("make", [diff, mailbox])
@pytest.mark.parametrize(
    "saved",
    [
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: data.decode().replace("\n", "\r\n").encode("utf-16"),
        lambda data: b"\n" + data.rstrip(b"\n"),
    ],
)
def test_as_people_save_it(change, make, saved):
    assert tree(change, plan(change, "--patch", "-", stdin=saved(make(change)))["source"]["head"]) == tree(
        change, "topic"
    )


@pytest.mark.parametrize("option", ["--no-prefix", "-U0"])
def test_as_people_make_it(change, option):
    change.git("config", "apply.whitespace", "fix")
    assert plan(change, "--patch", "-", stdin=diff(change, option))["source"]["head"] == tree(change, "topic")


def test_the_subjects_of_a_mailbox_are_its_claims(change):
    source = plan(change, "--patch", "-", stdin=mailbox(change, "--cover-letter"))["source"]
    assert [commit["subject"] for commit in source["commits"]] == ["Change", "[docs] Say café"]
    assert plan(change, "--patch", "-", stdin=mailbox(change))["source"] == source
    assert plan(change, "--patch", "-", stdin=diff(change))["source"]["commits"] == []


@pytest.mark.parametrize("make", [diff, mailbox])
def test_nothing_is_touched_and_later_commands_work(change, make, tmp_path):
    (tmp_path / "fix.patch").write_bytes(make(change))
    change.git("branch", "-qD", "topic")
    change.write({"m0.py": "dirty\n"})
    index = (change.path / ".git/index").read_bytes()
    plan(change, "--patch", tmp_path / "fix.patch")
    assert (change.path / ".git/index").read_bytes() == index
    assert change.git("status", "--porcelain") == "M m0.py"
    change.git("reflog", "expire", "--expire=now", "--all")
    change.git("gc", "-q", "--prune=now")
    shown = call(change, "show")
    assert "def retry" in shown.stdout and shown.stderr == ""
    call(change, "mark", "--all")
    call(change, "comment", "m8.py:12", "-m", "Why twice?")
    (tmp_path / "fix.patch").write_bytes((tmp_path / "fix.patch").read_bytes().replace(b"x = 1", b"x = 2"))
    hunks = plan(change, "--patch", tmp_path / "fix.patch", "--since", "last")["hunks"]
    assert [hunk["path"] for hunk in hunks if not hunk["seen"]] == ["sub/new.py"]
    assert b"times * 2\n```\n\nWhy twice?" in output(change, "comments")


def test_the_base_is_the_range_or_else_the_one_that_the_patch_names(change):
    base, named, plain = change.git("rev-parse", "main"), mailbox(change, "--base=main"), diff(change)
    change.git("checkout", "-q", "-b", "later")
    head = change.commit({"m0.py": "other\n"})
    source = plan(change, "--patch", "-", stdin=named)["source"]
    assert (source["base"], source["target"]) == (base, head)
    for revisions in ("main", "later...topic"):
        assert plan(change, revisions, "--patch", "-", stdin=plain)["source"]["base"] == base


def test_from_a_folder_and_in_a_bare_clone(change, tmp_path):
    change.git("clone", "-q", "--bare", ".", tmp_path / "bare")
    (change.path / "sub").mkdir(exist_ok=True)
    for place in (change.path / "sub", tmp_path / "bare"):
        assert plan(Repo(place), "--patch", "-", stdin=diff(change))["source"]["head"] == tree(change, "topic")


@pytest.mark.parametrize(
    ("arguments", "make", "words"),
    [
        ("topic", diff, "has the change already"),
        ("", lambda repo: mailbox(repo).replace(b"-    user = f", b"-    user = g"), '"Change" in stdin.*m0.py'),
        ("", lambda repo: diff(repo)[:-40], "truncated"),
        ("", lambda repo: diff(repo, "--color=always"), "--no-color"),
        ("", lambda repo: b"", "empty"),
        ("", lambda repo: b"Subject: hello\n\nNo diff.\n", "No message"),
        ("", lambda repo: diff(repo) + b"\nbase-commit: " + b"1" * 40 + b"\n", "1111111111, is not in"),
        (
            "",
            lambda repo: BINARY,
            "--binary",
        ),
        ("--staged", diff, "cannot be used with"),
    ],
)
def test_a_patch_that_does_not_apply(change, arguments, make, words):
    with pytest.raises(DifferentialError) as raised:
        plan(change, *arguments.split(), "--patch", "-", stdin=make(change))
    assert re.search(words, f"{raised.value.message} {raised.value.hint}")
    assert change.git("for-each-ref", "refs/differential") == ""


def test_a_patch_given_as_a_range_gets_the_flag(change):
    change.write({"fix.patch": ""})
    assert "use --patch fix.patch" in change.run("plan", "fix.patch").stderr


def test_a_first_patch_in_a_repository_with_no_commit(change, tmp_path):
    empty = Repo.create(tmp_path / "empty")
    made = plan(empty, "--patch", "-", stdin=git_bytes(change, "format-patch", "--stdout", "--root", "topic"))
    assert (tree(empty, made["source"]["head"]), made["source"]["commit_count"]) == (tree(change, "topic"), 3)


def as_powershell_saves(data, console="utf-8"):
    return "".join(f"{line.decode(console)}\r\n" for line in data.splitlines()).encode("utf-16")


def as_mail(data, encoding, policy):
    mail = EmailMessage(policy)
    mail["Subject"] = "[PATCH] Say café"
    mail.set_content(
        f"Why.\n---\n{data.decode()}".encode().replace(b"\n", policy.linesep.encode()), "text", "plain", encoding
    )
    return mail.as_bytes()


def head_of(repo, data):
    return tree(repo, plan(repo, "--patch", "-", stdin=data)["source"]["head"])


@pytest.mark.parametrize("policy", [policy.default, policy.SMTP])
@pytest.mark.parametrize("encoding", ["base64", "quoted-printable"])
def test_a_mail_in_any_transfer_encoding(change, encoding, policy):
    base, data = change.git("rev-parse", "main"), diff(change)
    change.git("checkout", "-q", "--detach", "topic")
    mail = as_mail(data + f"\nbase-commit: {base}\n".encode(), encoding, policy)
    assert head_of(change, mail) == tree(change, "topic")


@pytest.mark.parametrize("make", [diff, mailbox])
def test_crlf_files_in_a_patch_that_powershell_saved(repo, make):
    before = {"dos": "a\r\nb\r\n", "unix": "a\nb\n", "unended": "a\r\nb", "gone": "x\r\n"}
    after = {"dos": "a\r\nc\r\n", "unix": "a\nc\n", "unended": "a\r\nc", "gone": None, "new": "y\r\nz", "lf": "w\n"}
    repo.change(before, after).commit({"dos": "a\r\nd\r\n"})
    repo.git("checkout", "-q", "main")
    assert head_of(repo, as_powershell_saves(make(repo))) == tree(repo, "topic")


@pytest.mark.parametrize(
    ("old", "new", "console"),
    [("a\n", "a\r\n", "utf-8"), ("a\n", "café\n", "cp437"), ("a\r\nb\nc\n", "a\r\nb\nd\n", "utf-8")],
)
def test_what_powershell_lost_is_not_planned_as_something_else(repo, old, new, console):
    repo.change({"f": old}, {"f": new}).git("checkout", "-q", "main")
    with pytest.raises(DifferentialError) as raised:
        head_of(repo, as_powershell_saves(diff(repo), console))
    assert "line ends" in f"{raised.value.message} {raised.value.hint}".lower()


@pytest.mark.parametrize("make", [diff, mailbox])
def test_a_patch_that_is_cut_inside_a_line_is_refused_or_whole(repo, make):
    repo.change({"a": "x = 1\nend\n", "b": "y\n"}, {"a": "x = 1000\nend\n", "b": "y\nlimit = 1000\n"})
    repo.git("checkout", "-q", "main")
    data, repository, refused = make(repo), opened(repo), 0
    for cut in range(data.index(b"diff --git") + 1, len(data), 3):
        if not data[:cut].endswith(b"\n"):
            try:
                head = apply_patch(repository, data[:cut], "cut.patch", []).head
            except DifferentialError:
                refused += 1
            else:
                assert tree(repo, head) == tree(repo, "topic"), data[:cut]
    assert refused


@pytest.mark.parametrize("before", [b"new file", b"index", b"---", b"+++", b"@@"])
def test_a_patch_that_is_cut_between_the_lines_of_a_header_is_refused(change, before):
    data = diff(change)
    with pytest.raises(DifferentialError, match=r"truncated|without header|corrupt"):
        head_of(change, data[: data.rindex(b"\n" + before) + 1])


@pytest.mark.parametrize("before", [b"@@ -", b"\\ No newline"])
def test_a_patch_that_is_cut_where_it_could_end_is_planned_with_a_remark(repo, before):
    middle = "".join(f"{n}\n" for n in range(9))
    repo.change({"a": f"a\n{middle}z\n"}, {"a": f"b\n{middle}y"}).git("checkout", "-q", "main")
    data = diff(repo)
    whole, cut = (
        plan(repo, "--patch", "-", stdin=each)["source"]["description"] for each in (data, data[: data.rindex(before)])
    )
    assert "truncated" in cut and "truncated" not in whole


@pytest.mark.parametrize("make", [diff, mailbox])
@pytest.mark.parametrize(("line_end", "cause"), [(b"\r", "carriage return"), (b"  \n", "Spaces were added")])
def test_changed_line_ends_are_named_as_the_cause(change, make, line_end, cause):
    with pytest.raises(DifferentialError, match=cause):
        head_of(change, make(change).replace(b"\n", line_end))


def test_a_patch_that_is_cut_inside_a_character_is_refused(change):
    with pytest.raises(DifferentialError, match="truncated"):
        head_of(change, as_powershell_saves(diff(change))[:-1])


def test_a_mailbox_that_is_cut_before_its_last_diff_is_refused(change):
    data = mailbox(change)
    with pytest.raises(DifferentialError, match="truncated"):
        head_of(change, data[: data.rindex(b"Subject:") + 12])


def test_a_read_only_repository_is_named_as_the_cause(change, monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK)  # No mode stops root.
    with pytest.raises(DifferentialError, match="objects is read-only"):
        head_of(change, diff(change))


@pytest.mark.parametrize("make", [diff, mailbox])
def test_a_patch_enters_no_ref_and_only_the_last_one_is_kept(change, make):
    head_of(change, git_bytes(change, "diff", "main", "topic~"))
    head_of(change, make(change))
    assert tree(change, output(change, "stack").decode().strip()) == tree(change, "topic")
    assert change.git("for-each-ref", "refs/differential") == ""
    assert len(list(change.path.glob(".git/objects/pack/*.keep"))) == 1
    change.git("fsck", "--no-dangling")


def test_only_what_a_patch_adds_is_packed(repo):
    repo.change({"same.py": "x = 1\n", "a.py": "y = 1\n"}, {"a.py": "y = 2\n"})
    repo.git("checkout", "-q", "main")
    head_of(repo, diff(repo))
    [mark] = repo.path.glob(".git/objects/pack/*.keep")
    packed = repo.git("verify-pack", "-v", str(mark.with_suffix(".idx")))
    assert [path for path in ("same.py", "a.py") if repo.git("rev-parse", f"topic:{path}") in packed] == ["a.py"]
