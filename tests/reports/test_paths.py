"""Which file a report's path means."""

import pytest

from differential import make_plan
from differential.findings.reports.paths import Locator, Root
from tests.reports.support import cobertura, code, findings, lcov, planned, result, sarif, uncovered

FILES = """setup.py util.py lib/util.py lib/only.py lib/other.py docs/café.py
    packages/a/src/index.ts packages/a/src/left.ts packages/a/src/up.ts packages/b/src/index.ts packages/b/src/right.ts
    packages/b/src/down.ts src/shop/cart.py src/index.js""".split()  # noqa: SIM905
A, B = "packages/a/src/index.ts", "packages/b/src/index.ts"


@pytest.mark.parametrize(
    ("paths", "first"),
    [
        ("lib/util.py", ["lib/util.py"]),
        ("./lib//x/../util.py", ["lib/util.py"]),
        ("util.py", ["util.py"]),
        ("util.py only.py", ["lib/util.py"]),
        ("../../lib/only.py", ["lib/only.py"]),
        ("docs/cafe\u0301.py", ["docs/café.py"]),
        ("/here/lib/util.py", ["lib/util.py"]),
        ("/home/runner/work/shop/shop/lib/util.py", ["lib/util.py"]),
        ("/home/runner/work/shop/shop/util.py", ["util.py"]),
        (r"D:\a\shop\shop\lib\util.py d:/a/shop/shop/setup.py", ["lib/util.py"]),
        (r"\\server\share\shop\lib\util.py", ["lib/util.py"]),
        (r"shop\cart.py", ["src/shop/cart.py"]),
        ("checkout/lib/only.py", ["lib/only.py"]),
        ("/venv/lib/python3.13/site-packages/shop/cart.py", ["src/shop/cart.py"]),
        ("src/index.ts src/right.ts", [B]),
        ("/app/src/index.ts /app/src/left.ts", [A]),
        ("/app/only.py /app/other.py", ["lib/only.py"]),
        ("/mac/lib/only.py /mac/lib/other.py /ci/setup.py /ci/lib/util.py /ci/src/index.js", ["lib/only.py"]),
        ("src/right.ts src/down.ts src/left.ts src/up.ts", ["packages/b/src/right.ts"]),
        # It may be either.
        ("src/index.ts", [A, B]),
        ("/app/src/index.ts", [A, B]),
        ("src/index.ts src/left.ts src/up.ts src/right.ts src/down.ts", [A, B]),
        # It only ends like a file of the repository.
        ("/here/build/lib/util.py", []),
        ("/ci/build/src/index.js /ci/setup.py /ci/lib/only.py", []),
        ("/ci/node_modules/left-pad/src/index.js", []),
        ("/venv/site-packages/other/util.py", []),
        ("/usr/lib/util.py /ci/src/shop/cart.py", []),
        ("/usr/lib/util.py /here/setup.py", []),
        ("/usr/include/util.py lib/only.py", []),
        ("/elsewhere/only.py", []),
        ("/elsewhere/only.py /elsewhere/other.py /elsewhere/x.py /elsewhere/y.py", []),
        ("generated/util.py", []),
        ("packages/c/src/left.ts", []),
        ("src/right.ts src/left.ts src/up.ts", []),
    ],
)
def test_the_file_of_a_path_among_others(paths, first):
    names = [(path,) for path in paths.split()]
    assert sorted(Locator(FILES).files_of(names, [Root("/here/", "")], [""]).get(names[0], ())) == first


@pytest.fixture
def twins(repo):
    """Only one of them changes."""
    return repo.change({"a/src/util.py": code(), "b/src/util.py": code(length=13)}, {"a/src/util.py": code(3)})


def test_an_ambiguous_path_puts_no_finding_on_either_file(twins):
    plan = planned(twins, sarif(result("src/util.py", 3)))
    assert (findings(plan), plan.reports[0].left_out) == ([], 1)
    assert "src/util.py, which may be a/src/util.py or b/src/util.py" in plan.reports[0].warning


@pytest.mark.parametrize(("folder", "lines"), [("a", {"a/src/util.py": [3]}), ("b", {})])
def test_the_folder_of_the_report_settles_a_tie(twins, folder, lines):
    twins.write({f"{folder}/coverage/lcov.info": lcov("src/util.py", {3: 0})})
    plan = make_plan(twins.path / "a", "main...topic", reports=twins.path / folder / "coverage/lcov.info")
    assert uncovered(plan) == lines


def test_uris_are_joined_to_their_bases(twins):
    bases = {
        "ROOT": {"uri": "file:///C:/my%20work/"},
        "A": {"uri": "a/", "uriBaseId": "ROOT"},
        "B": {"uri": "b/", "uriBaseId": "ROOT"},
        "LOOP": {"uri": "x/", "uriBaseId": "LOOP"},
    }
    results = [result("src/util%2Epy", 3, name, location={"uriBaseId": name}) for name in ("A", "B")]
    results += [result("none.py", location={"uriBaseId": "LOOP"})]
    results += [result("a/src/util.py", 3, "unknown", location={"uriBaseId": "%SRCROOT%"})]
    plan = planned(twins, sarif(*results, originalUriBaseIds=bases))
    assert sorted(findings(plan)) == [("a/src/util.py", 3, "A"), ("a/src/util.py", 3, "unknown")]


@pytest.mark.parametrize(
    ("sources", "is_used"), [(["/ci/a", "/ci/c"], True), (["/ci/b"], False), (["/ci/a", "/ci/b"], False)]
)
def test_cobertura_s_sources_choose_the_file(twins, sources, is_used):
    assert bool(uncovered(planned(twins, cobertura("src/util.py", {3: 0}, sources)))) == is_used


def test_a_go_module_s_path_stands_for_its_folder(twins):
    twins.commit({"a/go.mod": "module example.com/b\n", "b/go.mod": '// Other.\nmodule "example.com/b/v2"\n'})
    profile = "mode: set\nexample.com/b/src/util.py:3.1,3.4 1 0\nexample.com/b/v2/src/util.py:3.1,3.4 1 1\n"
    assert uncovered(planned(twins, profile)) == {"a/src/util.py": [3]}


def test_the_path_of_a_file_that_is_gone_is_not_another_s(repo):
    repo.change({"util.py": "gone = 1\n", "a/util.py": code()}, {"util.py": None, "a/util.py": code(1)})
    assert findings(planned(repo, sarif(result("util.py")))) == []


def test_a_report_that_matches_no_file_says_so(twins):
    warning = planned(twins, lcov("/other/project/main.py", {1: 0})).reports[0].warning
    assert "matches no file of this repository: its first is /other/project/main.py" in warning
