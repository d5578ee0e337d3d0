"""Every `sh` block of docs/recipes.md, run in order on the demo."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from differential.cli.main import build_app
from fixtures.build_demo import build
from tests.git.reading import posix_only
from tests.support import ROOT, Repo
from tests.tools.support import tree


@posix_only
@pytest.mark.skipif(not (shutil.which("jq") and shutil.which("bash")), reason="needs jq and bash")
def test_the_recipes(tmp_path):
    demo = Repo(build(tmp_path / "demo"))
    functions = f'differential() {{ "{sys.executable}" -m differential "$@"; }}\n'
    functions += "" if shutil.which("delta") else "delta() { cat; }\n"
    printed = []
    for block in re.findall(r"```sh\n(.*?)```", (ROOT / "docs/recipes.md").read_text("utf-8"), re.DOTALL):
        command, environment = ["bash", "-euo", "pipefail", "-c", functions + block], {"PYTHONPATH": str(ROOT)}
        done = subprocess.run(command, cwd=demo.path, env=os.environ | environment, capture_output=True, text=True)
        assert done.returncode == 0, block + done.stderr
        printed.append(done.stdout)
    pager, _, _, script, viewer, patches, _, agent = printed
    assert "# g1 read closely" in pager and script.strip() and "g1 read closely" in viewer
    assert Repo(tmp_path / "copy").git("write-tree") == tree(demo, "HEAD") == tree(demo, "refs/differential/stack")
    for line in (tmp_path / "plan.txt").read_text("utf-8").splitlines():
        assert (demo.path / re.match(r"(.+?):\d+: ", line)[1]).is_file()
    assert "series.mbox on " in patches and "stdin on " in patches
    assert (Path.home() / ".claude/skills/differential/SKILL.md").read_text("utf-8").startswith("---\nname: diff")
    assert "Everything" in agent and "Backend: agent" in agent


def test_the_skill_names_only_commands_and_flags_that_exist():
    from typer.main import get_command

    commands = get_command(build_app([])).commands
    uses = re.findall(r"(?:`|  )differential (\w+)([^`\n]*)", (ROOT / "differential/cli/SKILL.md").read_text("utf-8"))
    assert len(uses) > 8
    for name, rest in uses:
        assert set(re.findall(r" (--?\w[\w-]*)", rest)) <= {
            flag for each in commands[name].params for flag in each.opts
        }
