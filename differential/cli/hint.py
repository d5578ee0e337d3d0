"""One line, once, for someone who has an agent's program and may not know that it can group a change."""

import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path

from differential.cli.output import say
from differential.cli.terminal import is_terminal
from differential.config import Config
from differential.grouping.choose import BackendOptions, named_backend
from differential.model.plan import Plan

AGENTS = ("claude", "codex")  # Each is a backend, and the name of its program.


def hint_at_agent(plan: Plan, config: Config, options: BackendOptions) -> None:
    """The program is only looked for. Someone who named a backend, even `local`, knows that there are others."""
    is_due = plan.generator.backend == "local" and plan.hunks and not (options.backend or named_backend(config))
    if not (is_due and is_terminal(sys.stdout) and is_terminal(sys.stderr)):
        return
    if agent := next(filter(shutil.which, AGENTS), None):
        state = Path(os.environ.get("XDG_STATE_HOME", ""))
        given = (state if state.is_absolute() else Path(os.path.expanduser("~/.local/state"))) / "differential/hinted"
        with suppress(OSError):  # It was given before; or it cannot be recorded, and would be given every time.
            if given.is_absolute():
                given.parent.mkdir(parents=True, exist_ok=True)
                given.touch(exist_ok=False)
                say(f"hint: --backend {agent} groups by purpose. It sends {agent} excerpts of the diff.")
