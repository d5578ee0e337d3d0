import re

from differential.cli.main import build_app
from tests.support import ROOT


def test_the_skill_names_only_commands_and_flags_that_exist():
    from typer.main import get_command

    commands = get_command(build_app([])).commands
    uses = re.findall(r"(?:`|  )differential (\w+)([^`\n]*)", (ROOT / "differential/cli/SKILL.md").read_text("utf-8"))
    assert len(uses) > 8
    for name, rest in uses:
        assert set(re.findall(r" (--?\w[\w-]*)", rest)) <= {
            flag for each in commands[name].params for flag in each.opts
        }
