import pytest

from differential.git import limits
from differential.git.codebase import MOST_HOLDERS
from tests.git.reading import between, codebase, found
from tests.support import Repo


def test_whole_words_in_text_files_changed_or_not(repo):
    files = {
        "a.py": "prefetch_user()\nfetch_users()\nfetch_user(fetch_user)\r\nFETCH_USER\n",
        "blob.bin": b"\0\1\2\3\nfetch_user\n",
        "hidden.py": "# \0\nfetch_user\n",
        "link": ("120000", "fetch_user"),
    }
    between(repo, files | {"gone.py": "fetch_user\n"}, files)
    repo.write({".git/info/attributes": "* -diff\n"})
    assert codebase(repo, "before..after").find_words(["fetch_user", "absent"]) == [
        ("fetch_user", "a.py", 3, "fetch_user(fetch_user)"),
        ("fetch_user", "hidden.py", 2, "fetch_user"),
    ]


def test_a_word_inside_another_that_is_sought_is_found_too(repo):
    between(repo, {}, {"a.py": "load('rates.json')\n"})
    assert found(repo, ["rates", "rates.json"], "before..after") == [("rates", "a.py", 1), ("rates.json", "a.py", 1)]


def test_head_is_a_commit_the_index_or_the_work_tree(repo):
    repo.change({".gitignore": "*.log\n"}, {"a": "committed\n"})
    repo.write({"a": "staged\n"})
    repo.git("add", "a")
    repo.write({"a": "edited\n", "b": "untracked\n", "c.log": "ignored\n"})
    words = ["committed", "staged", "edited", "untracked", "ignored"]
    assert found(repo, words, "main..topic") == [("committed", "a", 1)]
    assert found(repo, words, staged=True) == [("staged", "a", 1)]
    assert found(repo, words) == [("edited", "a", 1), ("untracked", "b", 1)]


def test_words_are_not_patterns_or_options_whatever_the_config(repo):
    between(repo, {}, {"é:1/a b": "a.b axb $el -v größe\n"})
    for setting in ("grep.patternType=extended", "grep.column=true", "color.ui=always", "submodule.recurse=true"):
        repo.git("config", *setting.split("="))
    words = ["$el", "-v", "a.b", "größe"]
    assert found(repo, [*words, "a.*", "x" * 100_000, "", "a\nb"], "before..after") == [
        (word, "é:1/a b", 1) for word in words
    ]


def test_a_common_word_is_bounded_and_does_not_crowd_out_a_rare_one(repo):
    between(repo, {}, {f"a{n}": "common\n" for n in range(150)} | {"z": "common rare\n"})
    hits = found(repo, ["common", "rare", *(f"absent{n}" for n in range(450))], "before..after")
    assert len(hits) == MOST_HOLDERS + 1
    assert hits[-1] == ("rare", "z", 1)


def test_a_path_with_a_line_break(repo):
    between(repo, {}, {"two\nlines": "word\n", "z": "word\n"})
    assert found(repo, ["word"], "before..after") == [("word", "two\nlines", 1), ("word", "z", 1)]


def test_git_s_own_patterns_serve_when_perl_s_cannot(repo):
    between(repo, {}, {"a": "words\nword a.b\n"})
    too_long_for_perl = [f"{number:0250}" for number in range(190)]
    assert found(repo, ["word", "a.b", *too_long_for_perl], "before..after") == [("a.b", "a", 2), ("word", "a", 2)]


def in_use(repo, names, *revisions, **state):
    return codebase(repo, *revisions, **state).names_in_use(names)


@pytest.mark.parametrize(
    "command",
    [
        "sparse-checkout set --no-sparse-index near",
        "sparse-checkout set --cone --sparse-index near",
        "update-index --skip-worktree far/use.py",
        "update-index --assume-unchanged far/use.py",
    ],
)
def test_what_the_work_tree_lacks_is_searched_too(repo, command):
    repo.change({"far/use.py": "used()\n"}, {"near/a.py": "x\n"})
    repo.git(*command.split())
    (repo.path / "far/use.py").unlink(missing_ok=True)
    repo.write({"near/b.py": "fresh\n"})
    assert found(repo, ["used", "fresh"]) == [("used", "far/use.py", 1), ("fresh", "near/b.py", 1)]
    for revisions, state in (([], {}), ([], {"staged": True}), (["main...topic"], {})):
        assert in_use(repo, ["used", "unused"], *revisions, **state) == {"used"}


def test_uncommitted_work_is_laid_over_the_base(repo):
    repo.change({"edited.py": "old()\n", "moved.py": "kept()\n" * 9, "deleted.py": "gone()\n"}, {})
    repo.write({"edited.py": "new()\n", "moved.py": None, "to.py": "kept()\n" * 9, "deleted.py": None})
    assert {hit[:2] for hit in found(repo, ["old", "new", "kept", "gone"])} == {("new", "edited.py"), ("kept", "to.py")}
    assert in_use(repo, ["old", "new", "kept", "gone"], paths=["deleted.py"]) == {"new", "kept"}


def test_a_tracked_file_is_searched_though_it_is_ignored(repo):
    repo.change({"build/use.py": "used()\n"}, {".gitignore": "build/\n"})
    assert found(repo, ["used"]) == [("used", "build/use.py", 1)]


def test_no_name_is_ruled_out_while_a_partial_clone_lacks_a_file(repo, tmp_path):
    repo.change({"far/use.py": "used()\n"}, {"near/a.py": "x\n"}).git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "-q", "--filter=blob:none", "--sparse", repo.path.as_uri(), tmp_path / "clone")
    clone = Repo(tmp_path / "clone")
    for revision in ("origin/main", "origin/main...topic"):
        assert in_use(clone, ["used", "unused"], revision) == {"used", "unused"}
    assert "?" in clone.git("rev-list", "--objects", "--missing=print", "topic")
    clone.git("sparse-checkout", "disable")
    for revision in ("origin/main", "origin/main...topic"):
        assert in_use(clone, ["used", "unused"], revision) == {"used"}


def test_no_name_is_ruled_out_while_a_file_is_too_large_to_read(repo, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 10)
    repo.change({"a.py": "x\n"}, {}).write({"dump.sql": "select used()\n"})
    assert found(repo, ["used"]) == []
    assert in_use(repo, ["used", "unused"]) == {"used", "unused"}
