import random

import pytest

from differential.git import limits
from tests.git.reading import between, numbered


def renames(change):
    return {
        (file.old.path, file.path): file.rename_similarity for file in change.files.values() if file.status == "renamed"
    }


def renames_by_git(repo):
    rows = repo.git("diff-tree", "-r", "-M", "--diff-filter=R", "--name-status", "before", "after").splitlines()
    return {(old, new): int(score[1:]) for score, old, new in map(str.split, rows)}


@pytest.mark.parametrize(
    ("before", "after", "count"),
    [
        ({"a": numbered(94)}, {"b": numbered(100)}, 1),
        ({"a": numbered(95)}, {"b": numbered(100)}, 1),
        ({"a": numbered(50)}, {"b": numbered(100)}, 1),
        ({"a": numbered(49)}, {"b": numbered(100)}, 0),
        ({"a": numbered(50, "    x")}, {"b": numbered(50, "\tx")}, 0),
        ({"a": numbered(50)}, {"b": numbered(50).replace("\n", "\r\n")}, 1),
        ({"a": "x" * 640 + "a\n"}, {"b": "x" * 640 + "b\n"}, 1),
        ({"a": "\0" + numbered(50)}, {"b": "\0" + numbered(60)}, 1),
        ({"x/a": "same\n", "x/b": "same\n"}, {"y/b": "same\n"}, 1),
        ({"a": "same\n"}, {"b": "same\n", "c": "same\n"}, 1),
        ({"a": ""}, {"b": ""}, 1),
        ({"a": "target"}, {"b": ("120000", "target")}, 0),
        ({"a": "same\n"}, {"b": ("100755", "same\n")}, 1),
        ({"a": ("160000", "1" * 40)}, {"b": ("160000", "1" * 40)}, 1),
        ({"x/a": numbered(80), "x/b": numbered(99)}, {"y/a": numbered(100)}, 1),
        ({"x/a": numbered(60), "x/b": numbered(99)}, {"y/a": numbered(100)}, 1),
    ],
    ids=range(16),
)
def test_pairs_and_scores_agree_with_git(repo, before, after, count):
    found = renames(between(repo, before, after))
    assert found == renames_by_git(repo)
    assert len(found) == count


@pytest.mark.parametrize("seed", range(5))
def test_random_rewrites_are_paired_as_git_pairs_them(repo, seed):
    rng = random.Random(seed)
    before, after = {}, {}
    for number in range(30):
        lines = [f"{rng.getrandbits(rng.choice([3, 60, 400])):x}\n" for _ in range(60)]
        share = rng.choice([0.1, 0.65, 0.8, 0.95])
        before[f"old{number}"] = "".join(lines)
        after[f"new{rng.random()}"] = "".join(line for line in lines if rng.random() < share) + "tail\n"
    ours, theirs = renames(between(repo, before, after)), renames_by_git(repo)
    assert len(ours) > 10
    assert ours == pytest.approx(theirs, abs=1)


def test_only_equal_blobs_score_100(repo):
    assert renames(between(repo, {"a": "x\ny\n"}, {"b": "y\nx\n"})) == {("a", "b"): 99}


@pytest.mark.parametrize(("tail", "similarity"), [("", 100), ("edit\n", 96)])
def test_5000_renames_are_all_found(repo, tail, similarity):
    texts = [numbered(4, "shared") + numbered(6, f"f{number:04}") for number in range(5000)]
    before = {f"old/{number}": text for number, text in enumerate(texts)}
    change = between(repo, before, {f"new/n{number * 7 % 5000}": text + tail for number, text in enumerate(texts)})
    assert renames(change) == {(f"old/{n}", f"new/n{n * 7 % 5000}"): similarity for n in range(5000)}
    assert change.cut_short == ()


def test_files_that_share_only_boilerplate_are_still_paired(repo):
    before = {f"old/a{number:03}": f"{numbered(20)}was {number}\n" for number in range(600)}
    change = between(repo, before, {f"new/b{number:03}": f"{numbered(20)}is {number}\n" for number in range(600)})
    assert len(renames(change)) == 600


def test_a_search_that_is_cut_short_says_so_and_loses_no_file(repo, monkeypatch):
    monkeypatch.setattr(limits, "RENAME_BYTES", 100)
    change = between(repo, {"a": numbered(40)}, {"b": numbered(41)})
    assert [file.status for file in change.files.values()] == ["deleted", "added"]
    assert "rename" in change.cut_short[0]
