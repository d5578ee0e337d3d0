"""The pages that are made from the code. `make docs` writes them, and a test keeps them in step."""

import json

from differential import Plan
from differential.cli.main import COMMANDS
from tests.support import ROOT, run


def schema():
    return json.dumps(Plan.model_json_schema(mode="serialization"), indent=2) + "\n"


def commands():
    page = "# Commands\n\nThis page is made from `--help`. `git differential` is the same program.\n"
    for words in [*([name] for name in COMMANDS), ["cache", "info"], ["cache", "clear"]]:
        usage = run(*words, "--help", cwd=ROOT, env={"COLUMNS": "80"}).stdout
        page += f"\n## {' '.join(words)}\n\n```\n{usage}```\n"
    return page


if __name__ == "__main__":
    (ROOT / "spec/plan.schema.json").write_text(schema(), encoding="utf-8")
    (ROOT / "docs/commands.md").write_text(commands(), encoding="utf-8")
