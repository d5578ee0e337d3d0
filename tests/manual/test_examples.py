"""Every example in the manual is run, or else is listed here with the reason why not."""

import io
import re
import sys
from pathlib import Path

import pytest
import yaml

from differential.cli.session import refreshed_session
from differential.config import parse_config, parse_rules
from fixtures.build_demo import MISSED, SLIP, build
from tests.backends.support import Warnings, plan_with, with_classes, write_config
from tests.manual.examples import BLOCKS, FENCE, PAGES, blocks, text_of
from tests.support import Repo
from tests.tools.support import tree

NOT_RUN = {
    "README.md: make demo": "It installs packages. tests/test_install.py and tests/test_demo.py do the same offline.",
    "CONTRIBUTING.md: make test": "It runs these tests.",
    "CONTRIBUTING.md: -send(order)": "It is a diff.",
}


def commands_of(page):
    return [block for block in blocks("sh", "console", page=page) if block.name not in NOT_RUN]


def test_no_example_is_left_out():
    others = {block.name for block in BLOCKS if block.language not in ("sh", "console", "toml", "python", "yaml")}
    assert others <= NOT_RUN.keys() <= {block.name for block in BLOCKS}
    assert [page for page in PAGES if re.search(r"\n\n {4}", FENCE.sub("", text_of(page)))] == [], "fence the code"


def test_the_walkthrough(reader, forge):
    *first_round, second_round = commands_of("docs/walkthrough.md")
    for block in first_round:
        reader.follow(block)
    edits = {MISSED: ("fetch_user", "load_user"), SLIP: ("timeout=3000", "timeout=60")}
    forge.project.amend({path: (forge.project.path / path).read_text().replace(*edit) for path, edit in edits.items()})
    forge.push()
    reader.follow(second_round)
    assert MISSED not in reader.printed["differential show"]
    assert [(thread.path, thread.line) for thread in forge.threads] == [(SLIP, 26)]
    assert forge.verdicts() == ["request_changes", "approve"]


def test_the_recipes(reader, tmp_path):
    for block in commands_of("docs/recipes.md"):
        reader.follow(block)
    demo, output_of = reader.clone, reader.output_of
    assert "# g1 read closely" in output_of("delta") and "g1 read closely" in output_of("git log")
    assert "timeout=3000" in output_of("new_text")
    assert Repo(tmp_path / "copy").git("write-tree") == tree(demo, "HEAD") == tree(demo, "refs/differential/stack")
    for line in (tmp_path / "plan.txt").read_text("utf-8").splitlines():
        assert (demo.path / re.match(r"(.+?):\d+: ", line)[1]).is_file()
    assert "series.mbox on " in output_of("--patch ../") and "stdin on " in output_of("--patch -")


def test_the_page_on_agents(reader):
    reader.clone.plan()
    reader.clone.run("comment", f"{SLIP}:26", "-m", "Is 3000 a typo?")
    refreshed_session(reader.clone.path).send()
    for block in commands_of("docs/agents.md"):
        reader.follow(block)
    output_of = reader.output_of
    assert "Is 3000 a typo?" in output_of("--wait") and "a reply to c1" in output_of("--author")
    assert (Path.home() / ".claude/skills/differential/SKILL.md").read_text("utf-8").startswith("---\nname: diff")
    assert "Everything" in output_of("--groups") and "Backend: agent" in output_of("--groups")


@pytest.mark.parametrize(
    "page", [p for p in PAGES if commands_of(p) and not re.search("walkthrough|recipes|agents", p)]
)
def test_the_commands_of_the_other_pages(reader, page):
    if page == "README.md":  # It shows the demo as it is built, with no remote.
        reader.clone.git("remote", "remove", "origin")
    for block in commands_of(page):
        reader.follow(block)


@pytest.mark.parametrize("block", blocks("toml"), ids=lambda block: block.name)
def test_a_config_loads(block):
    config = parse_config(block.text.encode(), block.page, "/")
    assert config != parse_config(b"", block.page)
    if ".differential.toml" in block.name:
        assert parse_rules(block.text.encode(), block.page, warnings := Warnings()) == config.rules
        assert not warnings


@pytest.mark.parametrize("block", blocks("python"), ids=lambda block: block.name)
def test_python_runs(block, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(build(tmp_path / "demo"))
    monkeypatch.setattr(sys, "stdin", io.StringIO("C0\n"))
    exec(block.text, names := {})
    if plan := names.get("plan"):
        assert (plan.generator.degraded, plan.audit.coverage) == (None, 1)
    assert plan or capsys.readouterr().out


def test_the_script_of_the_backends_page_groups_a_change_of_several_batches(repo, tmp_path):
    [script] = blocks("python", page="docs/backends.md")
    (tmp_path / "group.py").write_text(script.text)
    config = write_config(tmp_path, kind="command", command=[sys.executable, "group.py"], context_window=4000)
    plan = plan_with(with_classes(repo, 80), None, config=config, strict=True)
    assert ([each.label for each in plan.groups], plan.audit.coverage) == (["Everything"], 1)
    assert plan.generator.usage.requests > 1


@pytest.mark.parametrize("block", blocks("yaml"), ids=lambda block: block.name)
def test_yaml_names_only_what_the_recipes_define(block):
    """tests/ci/test_recipes.py runs the recipes themselves, and gives the workflows to actionlint."""
    match yaml.safe_load(block.text):
        case {"jobs": jobs}:
            [step] = [step for job in jobs.values() for step in job["steps"] if "/differential@" in step["uses"]]
            assert step["with"].keys() <= yaml.safe_load(text_of("action.yml"))["inputs"].keys()
        case {"include": [{"local": path}], "differential": {"variables": variables}}:
            assert variables.keys() <= yaml.safe_load(text_of(path))["differential"]["variables"].keys()
        case {"repos": [{"hooks": [{"id": name}]}]}:
            assert name in [hook["id"] for hook in yaml.safe_load(text_of(".pre-commit-hooks.yaml"))]
        case _:
            pytest.fail("Add a check for this kind of example.")
