"""`differential plan`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from differential.cli import completion, options
from differential.cli.output import reporting
from differential.cli.views import Format, write_plan
from differential.config import load_config
from differential.errors import UsageError
from differential.events import Events
from differential.git.names import name_of
from differential.git.ranges import resolve
from differential.git.repository import Repository
from differential.grouping.choose import BackendOptions, choose
from differential.pipeline import PlanRequest
from differential.review.last import marks_path
from differential.review.session import start_review

if TYPE_CHECKING:
    from differential.review.since import Earlier

LAST = "last"

Range = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="RANGE",
        show_default=False,
        autocompletion=completion.revisions,
        help="BRANCH, A..B, A B, A...B or REV^!. With none: the default branch against your files.",
    ),
]
Staged = Annotated[bool, typer.Option("--staged", help="Plan what is staged.")]
Uncommitted = Annotated[bool, typer.Option("--uncommitted", help="Plan what is not committed yet.")]
Request = Annotated[
    int | None,
    typer.Option("--pr", metavar="N", help="Fetch and plan a pull or merge request. RANGE may name its target."),
]
Since = Annotated[
    str | None,
    typer.Option(
        "--since",
        metavar="OLD_HEAD",
        autocompletion=completion.earlier_versions,
        help="Say what is new since this version of the change. `last` is the version last marked.",
    ),
]
View = Annotated[Format | None, typer.Option("--format", case_sensitive=False, help="The default is text.")]
Output = Annotated[Path | None, typer.Option("-o", "--output", metavar="FILE", help="Write the plan to FILE.")]
OpenPage = Annotated[bool, typer.Option("--open", help="Open the plan as a page in the browser.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Print what the backend would be sent, and send nothing.")]


def command(
    revisions: Range = None,
    staged: Staged = False,
    uncommitted: Uncommitted = False,
    number: Request = None,
    since: Since = None,
    paths: options.Paths = None,
    format: View = None,
    output: Output = None,
    open_page: OpenPage = False,
    backend: options.BackendName = None,
    model: options.ModelName = None,
    config_file: options.ConfigFile = None,
    no_cache: options.NoCache = False,
    refresh: options.Refresh = False,
    strict: options.Strict = False,
    dry_run: DryRun = False,
    directory: options.Directory = options.HERE,
) -> None:
    """Say what to read closely, what to read once, and what a machine wrote."""
    revisions, paths = revisions or [], paths or []
    if number is not None:
        _check_request(number, revisions, staged or uncommitted)
    if open_page and format not in (None, Format.html):
        raise UsageError(f"--open shows the page, which is not {format}.", "Leave out --open or --format.")
    if dry_run and (output or open_page or format not in (None, Format.text)):
        raise UsageError("--dry-run makes no plan to write or open.", "Leave out --format, -o and --open.")
    config = load_config(config_file and directory / config_file)
    repository = Repository.open(directory)

    with reporting() as events:
        if number is None:
            comparison, pull_request = resolve(repository, revisions, staged=staged, uncommitted=uncommitted), None
        else:
            from differential.forges.request import fetch_request

            comparison, pull_request = fetch_request(repository, number, revisions[0] if revisions else None, events)
    backend_options = BackendOptions(backend, model, not no_cache, refresh, strict)
    request = PlanRequest(repository, comparison, config, paths, backend_options, pull_request)

    if dry_run:
        from differential.cli.dry_run import print_requests

        print_requests(request, choose(config, backend, model))
        return

    name = name_of(repository, comparison, revisions) if number is None else f"pull request {number}"
    with reporting() as events:
        earlier = None if since is None else _earlier(request, since, name, events)
        review = start_review(request, events, name=name, earlier=earlier)
    to_file = None if output in (None, Path("-")) else directory / str(output)
    write_plan(review, format or Format.text, to_file, open_page)


def _earlier(request: PlanRequest, since: str, name: str, events: Events) -> "Earlier":
    from differential.review.rounds import version_at
    from differential.review.since import version_last_marked

    if since == LAST:
        return version_last_marked(marks_path(request.repository), name)
    return version_at(request, since, events, was_read=True)


def _check_request(number: int, revisions: list[str], local_work: bool) -> None:
    if number < 1:
        raise UsageError(f"No request has the number {number}.", "Give its number as the forge shows it: --pr 123.")
    if local_work:
        raise UsageError("--pr cannot go with --staged or --uncommitted.", "Choose one thing to plan.")
    if len(revisions) > 1 or any(".." in name or name.endswith("^!") for name in revisions):
        raise UsageError("--pr takes no range.", f"At most, name its target: --pr {number} BRANCH.")
