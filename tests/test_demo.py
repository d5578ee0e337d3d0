import subprocess
import sys

import pytest

from fixtures.build_demo import MISSED, SLIP, build
from tests.support import ROOT, Repo


def test_the_demo_shows_what_it_is_meant_to(tmp_path):
    demo = Repo(build(tmp_path / "demo"))
    plan = demo.plan()
    assert [(notice["kind"], notice["path"]) for notice in plan["notices"]] == [
        ("dangling_reference", MISSED),
        ("odd_one_out", SLIP),
    ]
    whys = [hunk["why"] for hunk in plan["hunks"]]
    assert whys.count("repeat") >= 12
    assert "move" in whys
    assert {hunk["path"] for hunk in plan["hunks"] if hunk["action"] == "fold"} == {"uv.lock"}
    (renamed,) = (file for file in plan["files"] if file["status"] == "renamed")
    assert renamed["rename_similarity"] < 95
    assert {hunk["action"] for hunk in plan["hunks"] if hunk["path"] == renamed["path"]} == {"read"}


def test_building_again_gives_the_same_commits(tmp_path):
    demo = Repo(build(tmp_path))
    head = demo.git("rev-parse", "HEAD")
    demo.commit({"parcel/extra.py": "1\n"})
    build(tmp_path)
    assert (demo.git("rev-parse", "HEAD"), demo.git("status", "--porcelain")) == (head, "")


@pytest.mark.parametrize("target", [".", "notes.txt"])
def test_what_it_did_not_make_is_never_deleted(repo, target):
    repo.commit({"notes.txt": "mine\n"})
    command = [sys.executable, ROOT / "fixtures/build_demo.py", repo.path / target]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, "not an earlier demo" in done.stderr) == (1, True)
    assert repo.git("status", "--porcelain") == ""
