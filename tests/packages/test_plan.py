import subprocess
import sys

import pytest

from differential.model.plan import Package
from differential.views.packages import summary
from tests.classify.planning import Planned
from tests.packages.samples import LOCKFILES, filled, package_json
from tests.support import ROOT

APART = {f"filler{n}": "1.0.0" for n in range(8)}


def workspace(react, tool, between):
    return {
        f"libs/p{n}/package.json": package_json(f"p{n}", **{"@types/react": tool, **between, "react": react})
        for n in range(20)
    }


@pytest.mark.parametrize("between", [APART, {}], ids=["apart", "adjacent"])
def test_a_major_upgrade_in_twenty_manifests_is_close_beside_a_sweep(between):
    before = workspace("^17.0.2", "1.1.0", between) | {f"m{n}.py": f"fetch_user({n})\n" for n in range(20)}
    after = workspace("^18.2.0", "1.2.0", between) | {f"m{n}.py": f"load_user({n})\n" for n in range(20)}
    planned = Planned(before, after)
    (held,) = (shape for shape in planned.plan.classes if shape.summary == "react 17 → 18")
    assert next(group.effort for group in planned.plan.groups if held.id in group.class_ids) == "close"
    assert planned.read.count('"react": "^18.2.0"') == 20
    assert len(planned.lines("skip", "new")) >= 19
    if between:
        assert [hunk.listed for hunk in planned.plan.hunks if hunk.class_id == held.id] == [True] * 20
        assert planned.read.count('"@types/react": "1.2.0",') < 20


def test_a_minor_upgrade_is_not_held():
    planned = Planned(workspace("^18.1.0", "1", {}), workspace("^18.2.0", "1", {}))
    assert not any(shape.hold for shape in planned.classification.classes.values())


@pytest.mark.parametrize("name", [name for name in LOCKFILES if name not in ("go", "pip-compile")])
def test_a_lockfile_is_folded_only_if_it_parses_as_one(name):
    path, text = next(iter(filled(LOCKFILES[name], "1.0.0", "2.0.0").items()))
    script = "echo any shell code\n"
    assert Planned({}, {path: text}).whys == {"generated"}
    assert "echo any shell code" in Planned({}, {path: script}).read
    assert "echo any shell code" in Planned({path: text}, {path: script + text}).read
    assert "echo any shell code" in Planned({path: "\n"}, {path: script}).read
    for line in ("./run.sh", "  cat x | ./run.sh"):
        assert line.strip() in Planned({}, {path: f"{text}{line}\n"}).read


@pytest.mark.parametrize("committed", [True, False])
def test_show_lists_a_lockfile_whose_manifest_is_unchanged(repo, committed):
    before, after = filled(LOCKFILES["pdm"], "1.0", "2.0"), filled(LOCKFILES["pdm"], "2.0", "2.1\\u001b[2J")
    if committed:
        repo.change(before, after)
    else:
        repo.commit(before)
        repo.write(after)
    assert [(each["name"], each["direct"]) for each in repo.plan()["packages"]] == [("alpha", True), ("beta", False)]
    whole = repo.run("show").stdout
    assert "2 packages change" in whole
    assert "beta" not in whole
    listing = "  Direct\n    alpha 1.0 → 2.0 (major)\n  Indirect\n    beta 2.0 → 2.1\\x1b[2J\n"
    assert listing in repo.run("show", "pdm.lock").stdout


def test_no_parser_is_loaded_where_no_such_file_changes(repo):
    repo.change({"a.py": "a = 1\n", "package.json": package_json(a="1")}, {"a.py": "a = 2\n"})
    command = [sys.executable, "-X", "importtime", "-m", "differential", "plan", "-C", repo.path, "--format", "json"]
    log = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stderr
    assert "packages.formats" in log
    assert "packages.package_files" not in log


def package(name, change="upgraded", old="1.0", new="1.1", direct=True, major=False):
    fields = {"name": name, "change": change, "old": old, "new": new, "direct": direct, "major": major}
    return Package(ecosystem="python", locations=[], **fields)


def test_the_first_screen_names_majors_first_and_counts_the_rest():
    named = [package("tenacity", "added", None, "9.1"), package("httpx", old="0.27", new="1.0", major=True)]
    indirect = [package(f"i{n}", direct=False) for n in range(14)]
    assert summary(indirect + named) == ["httpx 0.27 → 1.0 (major)", "+ tenacity 9.1", "14 indirect"]
    majors = [package(f"m{n}", new="2.0", major=True) for n in range(4)]
    assert summary(named + majors, most=2)[1:] == ["m0 1.0 → 2.0 (major)", "4 more direct (3 major)"]
    assert summary(indirect[:1]) == ["i0 1.0 → 1.1, indirect"]
    assert summary([]) == []
    pseudo = package("sys", old="v0.0.0-20210927094055-39ccf1dd6fa6", new="v0.1.0")
    assert summary([pseudo]) == ["sys @39ccf1d → v0.1.0"]


def test_a_manifest_that_only_moves_still_says_what_is_direct(repo):
    def project(folder, indirect):
        return {f"{folder}/{name}": text for name, text in filled(LOCKFILES["pdm"], "1.0", indirect).items()}

    before = project("old", "2.0")
    repo.change(before, dict.fromkeys(before) | project("new", "2.1"))
    assert [(each["name"], each["change"]) for each in repo.plan()["packages"]] == [("beta", "upgraded")]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_requirements_that_powershell_saved_are_listed(repo, encoding):
    def frozen(pins):
        return {"requirements.txt": f"\ufeffalpha==1.0\r\n{pins}".encode(encoding)}

    repo.change(frozen("beta==1.0"), frozen("beta==2.0\r\n"))
    (package,) = repo.plan()["packages"]
    assert (package["name"], package["major"], package["locations"][0]["line"]) == ("beta", True, 2)
