"""`differential plan`."""

from pathlib import Path
from typing import Annotated

import typer

from differential.cli import options
from differential.cli.hint import hint_at_agent
from differential.cli.output import reporting
from differential.cli.planning import Arguments
from differential.cli.views import Format, write_plan
from differential.config import load_config
from differential.errors import UsageError
from differential.git.repository import Repository
from differential.grouping.choose import BackendOptions, choose

View = Annotated[Format | None, typer.Option("--format", case_sensitive=False, help="The default is text.")]
Output = Annotated[Path | None, typer.Option("-o", "--output", metavar="FILE", help="Write the plan to FILE.")]
OpenPage = Annotated[bool, typer.Option("--open", help="Open the plan as a page in the browser.")]
DryRun = Annotated[
    bool,
    typer.Option(
        "--dry-run", help="Print what the backend would be sent, and send nothing. As JSON, it is for --groups."
    ),
]


def command(
    revisions: options.Range = None,
    staged: options.Staged = False,
    uncommitted: options.Uncommitted = False,
    number: options.Request = None,
    patch: options.Patch = None,
    since: options.Since = None,
    paths: options.Paths = None,
    format: View = None,
    output: Output = None,
    open_page: OpenPage = False,
    backend: options.BackendName = None,
    model: options.ModelName = None,
    groups: options.Groups = None,
    config_file: options.ConfigFile = None,
    no_cache: options.NoCache = False,
    refresh: options.Refresh = False,
    strict: options.Strict = False,
    dry_run: DryRun = False,
    directory: options.Directory = options.HERE,
) -> None:
    """Say what to read closely, what to read once, and what a machine wrote."""
    backend_options = BackendOptions(backend, model, not no_cache, refresh, strict)
    arguments = Arguments(
        revisions or [], staged, uncommitted, number, since, paths or [], backend_options, patch, groups
    )
    if open_page and format not in (None, Format.html):
        raise UsageError(f"--open shows the page, which is not {format}.", "Leave out --open or --format.")
    is_for_agent = dry_run and format == Format.json
    if dry_run and (groups or (not is_for_agent and (output or open_page or format not in (None, Format.text)))):
        raise UsageError("--dry-run makes no plan.", "Leave out --groups, -o, --open and any --format but json.")
    to_file = None if output in (None, Path("-")) else directory / str(output)
    config = load_config(config_file and directory / config_file)
    repository = Repository.open(directory)

    if dry_run:
        from differential.cli.dry_run import print_requests, write_agent_request

        with reporting() as events:
            request = arguments.request(repository, config, events)
        if is_for_agent:
            write_agent_request(request, to_file)
        else:
            print_requests(request, choose(config, backend, model))
        return

    with reporting() as events:
        review = arguments.review(repository, config, events)
    write_plan(repository, review, format or Format.text, to_file, open_page)
    hint_at_agent(review.plan, config, backend_options)
