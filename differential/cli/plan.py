"""`differential plan`."""

import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from differential.cli import options, terminal
from differential.cli.output import reporting, say, write_document, write_text
from differential.cli.plan_options import ChangeOptions, GroupingOptions, with_shared_options
from differential.cli.terminal import is_terminal
from differential.config import Config, load_config
from differential.errors import UsageError
from differential.git.repository import Repository
from differential.grouping.choose import BackendOptions, choose, named_backend
from differential.model.plan import Plan
from differential.review.last import Review
from differential.review.outgoing import PlanFormat, Views

View = Annotated[PlanFormat | None, options.format_option(PlanFormat, "text (default), json, markdown or html.")]
Output = Annotated[Path | None, options.path_option("-o", "--output", metavar="FILE", help="Write the plan to FILE.")]
OpenPage = Annotated[bool, typer.Option("--open", help="Open the plan in a browser.")]
DryRun = Annotated[
    bool,
    typer.Option(
        "--dry-run",
        help="Only print what the backend would be sent. With --format json, print a coding agent's request.",
    ),
]

AGENTS = ("claude", "codex")  # Each is a backend, and the name of its program.


@with_shared_options
def plan(
    change: ChangeOptions,
    *,
    format: View = None,
    output: Output = None,
    open_page: OpenPage = False,
    dry_run: DryRun = False,
    grouping: GroupingOptions,
    directory: options.Directory = options.HERE,
) -> None:
    """Print what to read closely, what to skim and what to skip.

    \b
    Examples:
      differential plan                 your branch, with uncommitted work
      differential plan main...topic    another branch
      differential plan 'HEAD^!'        the last commit
      differential plan --pr 123        a pull request
    """
    arguments = change.arguments(grouping, directory)
    if open_page and format not in (None, PlanFormat.html):
        raise UsageError(f"--open shows HTML, so it cannot be used with --format {format}.", "Leave out one of them.")
    is_for_agent = dry_run and format == PlanFormat.json
    if dry_run and (
        change.groups or (not is_for_agent and (output or open_page or format not in (None, PlanFormat.text)))
    ):
        raise UsageError(
            "--dry-run makes no plan, so it cannot be used with these options.",
            "Leave out --groups, --open, -o and --format. Only --format json is allowed, with or without -o.",
        )
    to_file = None if output in (None, Path("-")) else directory / str(output)
    config = load_config(grouping.config_path(directory))
    repository = Repository.open(directory)

    if dry_run:
        from differential.cli.dry_run import print_requests, write_agent_request

        with reporting() as events:
            request = arguments.request(repository, config, events)
        if is_for_agent:
            write_agent_request(request, to_file)
        else:
            print_requests(request, choose(config, grouping.backend, grouping.model))
        return

    with reporting() as events:
        review = arguments.review(repository, config, events)
    write_plan(repository, review, format or PlanFormat.text, to_file, open_page)
    hint_at_agent(review.plan, config, arguments.backend)


def hint_at_agent(plan: Plan, config: Config, options: BackendOptions) -> None:
    """One line, once, for someone who has an agent's program and may not know that it can group a change.

    The program is only looked for. Someone who named a backend, even `local`, knows that there are others.
    """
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


def write_plan(
    repository: Repository, review: Review, format: PlanFormat, output: Path | None, open_page: bool = False
) -> None:
    """`open_page` makes it the page, whatever the format, and opens it from `output` or a temporary file."""
    views = Views(repository, review, mask_diff=False)
    if open_page:
        from differential.cli.user_programs import open_in_browser

        output = output or _temporary_page()
        write_document(views.render(PlanFormat.html), output)
        say(f"The page is at {output}")
        open_in_browser(output.resolve().as_uri())
    elif format == PlanFormat.text and output is None:
        from differential.views.first_screen import render_text

        pen = terminal.pen()
        write_text(render_text(views.plan, views.state, width=pen.width, colour=pen.colour, ascii_only=pen.ascii_only))
    else:
        write_document(views.render(format), output)


def _temporary_page() -> Path:
    """Readable by the user alone, and left behind: the browser reads it after this process has ended."""
    import tempfile

    handle, name = tempfile.mkstemp(prefix="differential-", suffix=".html")
    os.close(handle)
    return Path(name)
