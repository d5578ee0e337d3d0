import pytest

from differential.findings.packages.versions import direction, major_step
from tests.packages.samples import LOCKFILES, PYPROJECT, changes, filled, package_json, pretty, said, yarn_lock


@pytest.mark.parametrize(
    ("ecosystem", "old", "new", "way", "majors"),
    [
        ("npm", "^17.0.2", "^18.2.0", 1, ("17", "18")),
        ("npm", "^17 || ^18", "^17 || ^18 || ^19", 1, ("18", "19")),
        ("npm", "1.x", "1.2 - 2.3", 1, ("1", "2")),
        ("npm", "1.9.0", "1.10.0", 1, None),
        ("npm", "18.2.0", "17.0.2", -1, ("18", "17")),
        ("npm", "19.0.0-rc.2", "19.0.0-rc.10", 1, None),
        ("npm", "19.0.0-rc.2", "19.0.0", 1, None),
        ("npm", "18.3.1", "19.0.0-rc.1", 1, ("18", "19")),
        ("npm", "7.1.0-canary-e0cc7202-20260227", "7.1.0-canary-b4546cd0-20260318", 0, None),
        ("npm", "latest", "^2", 0, None),
        ("npm", "^1.2.0", "~1.2.0", 0, None),
        ("cargo", "0.3.5", "0.4.1", 1, ("0.3", "0.4")),
        ("cargo", "0.3.5+abc", "0.3.6", 1, None),
        ("python", "0.27", "0.28", 1, None),
        ("python", "0.27", "1.0", 1, ("0", "1")),
        ("python", "2024.8.30", "2025.1.31", 1, None),
        ("python", "23.3.0", "24.3.0", 1, ("23", "24")),
        ("python", ">=1.8,<2", ">=1.8,<3,!=2.0.1", 1, ("1", "2")),
        ("python", "<0.19.0,>=0.12.0", "<0.21.0,>=0.12.0", 1, None),
        ("python", "1.0.dev3", "1.0a1", 1, None),
        ("python", "1.0.post1", "1.0", -1, None),
        ("ruby", "~> 1.3, >= 1.3.4", ">= 1.3, < 3", 1, ("1", "2")),
        ("go", "v0.0.0-20200414012201-bbc966b061dd", "v0.0.0-20200627185320-0003124d66e4", 1, None),
        ("go", "v0.30.0", "v0.31.0", 1, None),
        ("php", "^5.4|^6.0", "^6.4|^7.0", 1, ("5", "6")),
    ],
)
def test_order_and_major(ecosystem, old, new, way, majors):
    assert (direction(old, new), major_step(old, new, ecosystem)) == (way, majors)


def test_a_workspace_and_its_lockfile_are_one_entry_without_its_own_packages():
    def project(react, own):
        return {
            "package.json": pretty({"workspaces": ["libs/*"]}),
            "libs/core/package.json": package_json("core", own, react=f"^{react}.0.0"),
            "libs/ui/package.json": package_json("ui", own, react=f"{react}.1.0", core=own),
            "yarn.lock": yarn_lock((f"react@^{react}.0.0, react@{react}.1.0", f"{react}.1.0")),
        }

    (package,) = changes(project(17, "1.0.0"), project(18, "2.0.0")).changed
    assert (package.name, package.old, package.new, package.major) == ("react", "17.1.0", "18.1.0", True)
    assert [(place.path, place.line) for place in package.locations] == [
        ("libs/core/package.json", 5),
        ("libs/ui/package.json", 5),
        ("yarn.lock", 4),
    ]


def test_direct_is_settled_for_each_version_by_unchanged_members():
    manifests = {
        "package.json": pretty({"workspaces": {"packages": ["./libs/*", "!libs/old"]}}),
        "libs/a/package.json": package_json("a", semver="^7"),
        "libs/old/package.json": package_json("old", semver="^5"),
        "libs/a/fixture/package.json": package_json("fixture", semver="^5"),
    }
    before = {**manifests, "yarn.lock": yarn_lock(("semver@^5", "5.7.1"), ("semver@^7", "7.5.0"))}
    after = {**manifests, "yarn.lock": yarn_lock(("semver@^5", "5.7.2"), ("semver@^7", "7.6.0"))}
    assert said(before, after) == ["semver 7.5.0 → 7.6.0", "semver 5.7.1 → 5.7.2 [indirect]"]


def test_the_old_version_may_stay_for_another_package():
    before = {"package.json": package_json(a="^1"), "yarn.lock": yarn_lock(("a@^1, a@^1.1", "1.2.0"))}
    after = {"package.json": package_json(a="^2"), "yarn.lock": yarn_lock(("a@^1.1", "1.2.0"), ("a@^2", "2.0.0"))}
    assert said(before, after) == ["a 1.2.0 → 2.0.0 (major)"]


def test_one_member_may_upgrade_while_another_stays():
    root = {"package.json": pretty({"workspaces": ["*"]}), "x/package.json": package_json("x", a="^1")}
    before = {**root, "y/package.json": package_json("y", a="^1"), "yarn.lock": yarn_lock(("a@^1", "1.2.0"))}
    locked = yarn_lock(("a@^1", "1.2.0"), ("a@^2", "2.0.0"))
    assert said(before, {**root, "y/package.json": package_json("y", a="^2"), "yarn.lock": locked}) == [
        "a ^1 → ^2 (major)"
    ]
    # A new member brings only what the workspace did not have.
    after = {**before, "z/package.json": package_json("z", a="^1", b="^3")}
    after["yarn.lock"] += yarn_lock(("b@^3", "3.0.0"))
    assert said(before, after) == ["+ b 3.0.0"]


def test_two_copies_that_become_one_are_an_upgrade():
    before = {"yarn.lock": yarn_lock(("a@^2.0.0", "2.0.3"), ("a@^2.0.4", "2.0.4"), ("a@^1", "1.0.0"))}
    after = {"yarn.lock": yarn_lock(("a@^2.0.0, a@^2.0.4", "2.0.4"))}
    assert said(before, after) == ["a 2.0.3 → 2.0.4 [indirect]", "- a 1.0.0 [indirect]"]


def test_an_indirect_package_that_becomes_direct_is_added():
    before = {"package.json": package_json(), "yarn.lock": yarn_lock(("a@^1", "1.0.0"))}
    after = {"package.json": package_json(a="^1.1"), "yarn.lock": yarn_lock(("a@^1, a@^1.1", "1.1.0"))}
    assert said(before, after) == ["+ a 1.1.0"]


def test_a_package_that_only_moves_is_no_change():
    sections = ({"package.json": pretty({key: {"a": "^1"}})} for key in ("dependencies", "devDependencies"))
    assert said(*sections) == []
    assert said({"requirements.txt": "Alpha >= 1\n"}, {"pyproject.toml": PYPROJECT}) == []
    poetry, uv = filled(LOCKFILES["poetry"], "1.0", "2.0"), filled(LOCKFILES["uv"], "1.0", "2.1")
    assert said(poetry, {**uv, "pyproject.toml": poetry["pyproject.toml"]}) == ["beta 2.0 → 2.1 [indirect]"]


def test_separate_projects_keep_their_own_versions():
    before = {"a/yarn.lock": yarn_lock(("x@1", "1.1.0")), "b/yarn.lock": yarn_lock(("x@1", "1.2.0"))}
    after = dict.fromkeys(before, yarn_lock(("x@1", "1.3.0")))
    assert said(before, after) == ["x 1.1.0 → 1.3.0 [indirect]", "x 1.2.0 → 1.3.0 [indirect]"]


def test_an_example_that_shares_a_name_hides_no_upgrade():
    def project(version, own):
        return {"package.json": package_json(vue=version), "examples/vue/package.json": package_json("vue", own)}

    assert said(project("^2", "0.0.1"), project("^3", "0.0.2")) == ["vue ^2 → ^3 (major)"]


def test_go_majors_replacements_and_checksums():
    before = {
        "go.mod": "require (\n\tx.org/a v1.4.0\n\tgopkg.in/yaml.v2 v2.4.0\n\tx.org/b v1.0.0\n)\n",
        "go.sum": "x.org/a v1.4.0 h1:00=\nx.org/stale v1.0.0/go.mod h1:00=\n",
    }
    after = {
        "go.mod": "require (\n\tx.org/a/v2 v2.0.1\n\tgopkg.in/yaml.v3 v3.0.1\n\tx.org/b v1.0.0\n\tx.org/own v0.0.0\n)\n"
        "replace x.org/b => y.org/b v1.0.0\nreplace x.org/own => ../own\n",
        "go.sum": "x.org/a/v2 v2.0.1 h1:00=\n",
    }
    assert said(before, after) == [
        "gopkg.in/yaml v2.4.0 → v3.0.1 (major)",
        "x.org/a v1.4.0 → v2.0.1 (major)",
        "x.org/b v1.0.0 → v1.0.0 from y.org/b",
    ]
    places = changes(before, after).changed[1].locations
    assert [(place.path, place.line) for place in places] == [("go.mod", 2), ("go.sum", 1)]


def test_a_broken_manifest_removes_no_package_from_its_lockfile():
    sound = {"package.json": package_json(a="^1"), "yarn.lock": yarn_lock(("a@^1", "1.0.0"), ("b@^1", "1.0.0"))}
    broken = {"package.json": "{", "yarn.lock": yarn_lock(("a@^1", "1.0.0"), ("b@^1", "1.0.1"))}
    for found in (changes(sound, broken), changes(broken, sound)):
        assert [package.name for package in found.changed] == ["b"]
        assert [notice.path for notice in found.notices] == ["package.json"]
