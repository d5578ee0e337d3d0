import ast
import re
import subprocess
import sys

import pytest

from tests.support import ROOT

# A part may import from the rows above its own, and from itself.
LAYERS = [
    "version errors text system values events similarity",
    "model globs cache",
    "config languages credentials",
    "transport",
    "git grouping.backends assemble analyse.syntax findings.packages",
    "policy masking",
    "analyse.edits",
    "analyse",
    "names",
    "verify forges findings",
    "classify",
    "grouping",
    "checked",
    "pipeline",
    "views",
    "review api",
    "__init__",
    "tui web",
    "cli",
    "__main__",
]
LAYER = {part: number for number, row in enumerate(LAYERS) for part in row.split()}
SOURCES = sorted((ROOT / "differential").rglob("*.py"))


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def part_named(module):
    """The longest name in LAYERS that the module is inside."""
    words = module.split(".")[1:]
    return next(name for name in (".".join(words[:2]), words[0]) if name in LAYER)


def part_of(path):
    return part_named(".".join(path.relative_to(ROOT).with_suffix("").parts))


def test_imports_point_one_way():
    wrong = [
        f"{path.relative_to(ROOT)} imports {name}"
        for path in SOURCES
        for name in imports_of(path)
        if name.startswith("differential.")
        and (other := part_named(name)) != part_of(path)
        and LAYER[other] >= LAYER[part_of(path)]
        and not (LAYER[other] == 0 and part_of(path) != "similarity")
    ]
    assert wrong == []


@pytest.mark.parametrize(
    ("library", "parts"),
    [
        ("pygit2", {"git"}),
        ("typer", {"cli"}),
        ("watchfiles", {"review"}),
        ("tree_sitter", {"languages", "analyse.syntax", "verify"}),
    ],
)
def test_a_library_stays_in_its_part(library, parts):
    assert {part_of(path) for path in SOURCES if any(n.split(".")[0] == library for n in imports_of(path))} == parts


def test_only_the_transport_makes_an_http_client():
    sending = re.compile(r"httpx\.(\w*Client|\w*Transport|get|post|request|stream)\(|urllib\.request")
    assert [path.name for path in SOURCES if sending.search(path.read_text("utf-8"))] == ["transport.py"]


def test_the_verifier_shares_only_the_parser_and_the_languages():
    names = (name for path in SOURCES if part_of(path) == "verify" for name in imports_of(path))
    parts = {part_named(name) for name in names if name.startswith("differential.")}
    assert parts <= {"verify", "model", "analyse", "analyse.syntax", "languages", "errors"}


def test_only_the_python_api_knows_pydantic():
    def users(module):
        return {path.name for path in SOURCES if any(name.startswith(module) for name in imports_of(path))}

    assert (users("pydantic"), users("differential.model.schema")) == ({"schema.py"}, {"api.py", "__init__.py"})


def test_only_the_widgets_know_textual():
    users = {path.name for path in SOURCES if any(name.split(".")[0] == "textual" for name in imports_of(path))}
    assert users == {"app.py"}


def test_only_review_imports_the_server():
    users = [path for path in SOURCES if any(name.startswith("differential.web.") for name in imports_of(path))]
    assert [path.name for path in users if part_of(path) != "web"] == ["review.py"]


def test_listing_the_commands_does_not_load_the_reviewer():
    command = [sys.executable, "-X", "importtime", "-m", "differential", "review", "--help"]
    log = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stderr
    assert "differential.review.planning" in log and "textual" not in log and "differential.tui" not in log
    assert "differential.web" not in log


def test_only_the_command_line_prints_or_exits():
    for path in (path for path in SOURCES if part_of(path) != "cli"):
        assert not any(word in path.read_text("utf-8") for word in ("sys.stdout", "sys.stderr", "sys.exit")), path


@pytest.mark.parametrize("arguments", ["plan --format json", "plan", "mark --all"])
def test_an_everyday_command_loads_nothing_that_it_does_not_use(repo, arguments):
    repo.change({"a.py": "a = 1\n"}, {"a.py": "a = 2\n"})
    command = [sys.executable, "-X", "importtime", "-m", "differential", *arguments.split(), "-C", repo.path]
    log = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "pygit2" in loaded
    assert loaded.isdisjoint({"httpx", "rich", "jinja2", "pygments", "textual", "pydantic_core"})


def test_the_first_screen_loads_nothing_that_draws_hunks(repo):
    repo.change({"a.py": "a = 1\n"}, {"a.py": "a = 2\n"})
    command = [sys.executable, "-X", "importtime", "-m", "differential", "plan", "-C", repo.path]
    log = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "differential.views.first_screen" in loaded
    assert loaded.isdisjoint({"rich", "jinja2", "pygments", "differential.views.layout", "differential.views.rows"})


def test_the_check_on_raw_bytes_shares_nothing():
    assert not any(name.startswith("differential") for name in imports_of(ROOT / "differential/verify/raw.py"))


def test_a_second_plan_takes_its_line_diffs_from_the_cache(repo):
    repo.change({"a.py": "a = 1\n"}, {"a.py": "a = 2\n"})
    first, second = (repo.run("plan", "--format", "json", env={"PYTHONPROFILEIMPORTTIME": "1"}) for _ in range(2))
    assert first.stdout == second.stdout
    assert "pygit2" in first.stderr and "pygit2" not in second.stderr
