import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.packages.samples import LOCKFILES, MANIFESTS, changes, filled, package_json, pretty, said, yarn_lock

SAVED = {
    "plain": lambda text: text,
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "trailing spaces": lambda text: text.replace("\n", " \n").replace("\\ \n", "\\\n"),
    "no last newline": lambda text: text.rstrip("\n"),
}


def saved(files, how):
    return {path: SAVED[how](text) for path, text in files.items()}


@pytest.mark.parametrize("how", SAVED)
@pytest.mark.parametrize("name", LOCKFILES)
def test_a_lockfile_that_changes_alone_tells_direct_from_indirect(name, how):
    before, after = (saved(filled(LOCKFILES[name], *v), how) for v in (("1.9.0", "3.1.0"), ("2.0.0", "3.0.7")))
    found = changes(before, after)
    assert [(p.name.removeprefix("x/"), p.change, p.old, p.new, p.direct, p.major) for p in found.changed] == [
        ("alpha", "upgraded", "1.9.0", "2.0.0", True, True),
        ("beta", "downgraded", "3.1.0", "3.0.7", False, False),
    ]
    for package in found.changed:
        (place,) = package.locations
        assert package.new in after[place.path].split("\n")[place.line - 1]


@pytest.mark.parametrize("how", SAVED)
@pytest.mark.parametrize("path", MANIFESTS)
def test_a_manifest_gives_its_packages_and_their_lines(path, how):
    before, after = (saved(filled({path: MANIFESTS[path]}, version), how) for version in ("1.9.0", "2.0.0"))
    found = changes(before, after)
    (package,), (major,) = found.changed, found.majors
    assert (package.name.removeprefix("x/"), package.old, package.new) == ("alpha", "1.9.0", "2.0.0")
    line = max(n for n, text in enumerate(after[path].split("\n")) if "2.0.0" in text and "own" not in text)
    assert package.locations[0].line == line + 1
    assert [(lines.side, lines.first) for lines in major.lines] == [(0, line), (1, line)]


SWIFT_STATE = {"branch": None, "revision": "a" * 40, "version": "$A"}
FIRST_SWIFT_PIN = {"package": "Alpha", "repositoryURL": "https://a.example/x/alpha.git", "state": SWIFT_STATE}


@pytest.mark.parametrize("how", SAVED)
@pytest.mark.parametrize(
    ("path", "text", "name"),
    [
        (
            "gradle.lockfile",
            "# Do not edit.\nx.y:alpha:$A=compileClasspath,runtimeClasspath\nempty=\n",
            "x.y:alpha",
        ),
        (".terraform.lock.hcl", 'provider "registry.terraform.io/x/alpha" {\n  version = "$A"\n}\n', "x/alpha"),
        ("Package.resolved", pretty({"pins": [{"identity": "alpha", "state": SWIFT_STATE}]}), "alpha"),
        ("Package.resolved", pretty({"object": {"pins": [FIRST_SWIFT_PIN]}}), "alpha"),
    ],
    ids=["gradle", "terraform", "swift", "swift 1"],
)
def test_a_lockfile_that_does_not_say_what_is_direct(path, text, name, how):
    before, after = (saved(filled({path: text}, version), how) for version in ("1.9.0", "2.0.0"))
    (package,) = changes(before, after).changed
    assert (package.name, package.old, package.new, package.direct) == (name, "1.9.0", "2.0.0", True)
    assert "2.0.0" in after[path].split("\n")[package.locations[0].line - 1]


@pytest.mark.parametrize("name", LOCKFILES)
def test_a_new_or_deleted_project_adds_or_removes_everything(name):
    files = filled(LOCKFILES[name], "1.0.0", "2.0.0")
    for sides, sign in ((({}, files), "+"), ((files, {}), "-")):
        assert [row.replace("x/", "") for row in said(*sides)] == [
            f"{sign} alpha 1.0.0",
            f"{sign} beta 2.0.0 [indirect]",
        ]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("requirements.txt", "alpha @ git+https://me:secret@example.com/a/alpha.git@$A\n"),
        ("requirements.txt", "-e git+https://example.com/a/alpha.git@$A#egg=alpha\n"),
        ("requirements.txt", "git+ssh://git@example.com/a/alpha@$A  # Until it is released.\n"),
        ("package.json", package_json(alpha="git+https://example.com/a/alpha.git#$A")),
        ("Cargo.toml", '[dependencies]\nalpha = { git = "https://example.com/a/alpha", rev = "$A" }\n'),
        ("Gemfile", 'gem "alpha",\n  git: "https://example.com/a/alpha.git", ref: "$A"\n'),
        ("uv.lock", '[[package]]\nname = "alpha"\nsource = { git = "https://example.com/a/alpha?branch=main#$A" }\n'),
    ],
)
def test_a_git_source_is_given_by_its_place_and_revision(path, text):
    (package,) = changes(filled({path: text}, "a" * 40), filled({path: text}, "b" * 40)).changed
    assert (package.name, package.change, package.major) == ("alpha", "changed", False)
    assert (package.old, package.new) == ("example.com/a/alpha@aaaaaaa", "example.com/a/alpha@bbbbbbb")


@pytest.mark.parametrize(
    ("path", "text", "cause"),
    [
        ("package-lock.json", '{"packages": ', "Expecting value"),
        ("package.json", "[]", "not laid out"),
        ("package.json", '{"dependencies": {"a": 1}}', "not laid out"),
        ("package.json", '{"dependencies": {"a": "\\ud800"}}', "not laid out"),
        ("package.json", "[" * 100_000, "not laid out"),
        ("composer.lock", '{"packages": [{"name": "a/b", "version": null}]}', "not laid out"),
        ("uv.lock", '[[package]]\nname = "a"\nversion = "1\n', "line 3"),
        ("uv.lock", '[[package]]\nwheels = [\n    { url = "a" },\n]\nversion = "1\n', "line 5"),
        ("Cargo.toml", "[dependencies]\na = { version = 1 }\n", "not laid out"),
        ("yarn.lock", yarn_lock(("a@1", "1.0.0")) + "<<<<<<< HEAD\n", "a merge conflict at line 5"),
        ("yarn.lock", "a@1:\n", "no version"),
        ("pnpm-lock.yaml", "<html>\n", "lockfileVersion"),
        ("Gemfile.lock", "GEM\n  specs:\n    ra", "DEPENDENCIES"),
        ("go.mod", "require (\n\ta v1.0.0\n", "bracket"),
    ],
    ids=lambda value: value[:20],
)
def test_a_file_that_cannot_be_parsed_says_so_and_costs_no_other(path, text, cause):
    found = changes({}, {path: text, "requirements.txt": "alpha\n"})
    (notice,) = found.notices
    assert (notice.kind, notice.path) == ("not_analysed", path)
    assert cause in notice.message
    assert [package.name for package in found.changed] == ["alpha"]


def test_a_broken_base_adds_nothing_and_many_broken_files_are_one_notice():
    paths = [f"{folder}/package.json" for folder in "abc"]
    found = changes(dict.fromkeys(paths, "{"), dict.fromkeys(paths, package_json(alpha="1")))
    (notice,) = found.notices
    assert (found.changed, [notice.path, *(place.path for place in notice.also_at)]) == ((), paths)
    assert "in the base" in notice.message


def test_a_manifest_on_one_line_or_of_an_installed_package():
    before, after = (json.dumps({"dependencies": {"react-dom": "1", "react": v}}) for v in ("17", "18"))
    (package,) = changes({"package.json": before}, {"package.json": after}).changed
    assert (package.name, package.locations[0].line) == ("react", 1)
    assert said({}, {"node_modules/a/package.json": pretty({"dependencies": {"b": "1"}})}) == []


def test_a_major_version_on_a_line_of_its_own_is_found():
    gemfile = {"Gemfile": 'gem "rails",\n  "~> $A",\n  ">= 6.0"\n'}
    (major,) = changes(filled(gemfile, "6.1"), filled(gemfile, "7.0")).majors
    assert [(lines.side, lines.first) for lines in major.lines] == [(0, 1), (1, 1)]


@pytest.mark.parametrize("name", LOCKFILES)
def test_lines_may_end_in_a_carriage_return_alone(name):
    files = filled(LOCKFILES[name], "1.0.0", "2.0.0")
    assert said({}, {path: text.replace("\n", "\r") for path, text in files.items()}) == said({}, files)


def test_a_package_with_no_name_is_left_out():
    assert said({}, {"pnpm-lock.yaml": "lockfileVersion: 5.4\npackages:\n  alpha:\n    dev: false\n"}) == []


SAMPLES = [*(next(iter(files.items())) for files in LOCKFILES.values()), *MANIFESTS.items()]


@given(st.sampled_from(SAMPLES), st.data())
def test_no_damage_to_a_file_raises(sample, data):
    path, text = sample[0], filled(dict([sample]), "1.2.3", "0.4.0")[sample[0]]
    start = data.draw(st.integers(0, len(text)))
    damaged = text[:start] + data.draw(st.text('"[]{}@/:=,<>^0 \n#-')) + text[start + data.draw(st.integers(0, 20)) :]
    found = changes({path: text}, {path: damaged})
    assert not (found.changed and any(notice.kind == "not_analysed" for notice in found.notices))
