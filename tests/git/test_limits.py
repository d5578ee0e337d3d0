import pytest

from differential.errors import DifferentialError
from differential.git import limits
from tests.git.reading import between, edits, numbered, read

LONG_LINE = b"x" * (limits.LINE_BYTES + 1)


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: b"a line\n" * (limits.FILE_BYTES // 7 + 1), "larger than 16 MB"),
        (lambda: b"\n" * (limits.FILE_LINES + 1), "longer than 500,000 lines"),
        (lambda: LONG_LINE, "a changed line longer than 1 MB"),
    ],
)
def test_a_file_past_a_limit_is_listed_as_not_analysed(repo, make, reason):
    repo.commit({"big": "small\n"})
    repo.write({"big": make(), "small": "1\n"})
    uncommitted = read(repo, uncommitted=True)
    repo.commit()
    for change in (uncommitted, read(repo, "HEAD^!")):
        assert edits(change) == {"big": [], "small": [(b"", b"1\n")]}
        assert (next(iter(change.files.values())).not_analysed, next(iter(change.files.values())).new.data) == (
            reason,
            b"",
        )


def test_too_many_hunks_in_one_file(repo, monkeypatch):
    monkeypatch.setattr(limits, "FILE_HUNKS", 2)
    (file,) = between(repo, {"f": "a\n1\nb\n2\nc\n"}, {"f": "A\n1\nB\n2\nC\n"}).files.values()
    assert file.not_analysed == "more than 2 hunks"


def test_a_long_line_that_does_not_change_is_no_obstacle(repo):
    change = between(repo, {"f": b"a\n" + LONG_LINE}, {"f": b"b\n" + LONG_LINE})
    assert edits(change) == {"f": [(b"a\n", b"b\n")]}


def test_such_a_file_is_read_unless_it_is_generated(repo):
    between(repo, {"yarn.lock": "a\n"}, {"yarn.lock": LONG_LINE, "data.txt": LONG_LINE + b"y"})
    plan = repo.plan("before..after")
    hunks = [(hunk["path"], hunk["kind"], hunk["action"]) for hunk in plan["hunks"]]
    assert hunks == [("data.txt", "not_analysed", "read"), ("yarn.lock", "not_analysed", "fold")]
    assert [notice["kind"] for notice in plan["notices"]] == ["not_analysed"] * 2


@pytest.mark.parametrize(
    ("limit", "value"), [("CHANGE_FILES", 1), ("CHANGE_BYTES", 150), ("CHANGE_LINES", 15), ("CHANGE_HUNKS", 1)]
)
def test_a_change_past_a_limit_is_refused_and_a_part_of_it_is_not(repo, monkeypatch, limit, value):
    between(repo, {}, {"a": numbered(10), "b": numbered(10, "else")})
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(DifferentialError, match="too large") as raised:
        read(repo, "before..after")
    assert "--path" in raised.value.hint
    assert read(repo, "before..after", paths=["a"]).left_out_lines == 10
