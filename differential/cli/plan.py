"""`differential plan`."""

from pathlib import Path
from typing import Annotated

import typer

from differential.cli import options
from differential.cli.output import reporting
from differential.cli.session import keep
from differential.cli.views import Format, write_plan
from differential.config import load_config
from differential.errors import UsageError
from differential.git.ranges import resolve
from differential.git.repository import Repository
from differential.grouping.choose import choose_grouper
from differential.pipeline import local_grouper, plan_classes, read_and_classify
from differential.review.last import Review, texts_of


def command(
    revisions: Annotated[list[str] | None, typer.Argument(metavar="[RANGE]", show_default=False)] = None,
    staged: Annotated[bool, typer.Option("--staged", help="Plan what is staged.")] = False,
    uncommitted: Annotated[bool, typer.Option("--uncommitted", help="Plan what is not committed yet.")] = False,
    pull_request: Annotated[int | None, typer.Option("--pr", metavar="NUMBER", min=1)] = None,
    since: Annotated[str | None, typer.Option("--since", metavar="OLD_HEAD")] = None,
    paths: options.Paths = None,
    format: Annotated[Format | None, typer.Option("--format", case_sensitive=False)] = None,
    output: Annotated[Path | None, typer.Option("-o", "--output", metavar="FILE")] = None,
    open_page: Annotated[bool, typer.Option("--open")] = False,
    backend: options.BackendName = None,
    model: options.ModelName = None,
    config_file: options.ConfigFile = None,
    no_cache: options.NoCache = False,
    refresh: options.Refresh = False,
    strict: options.Strict = False,
    dry_run: Annotated[bool, typer.Option("--dry-run")] = False,
    directory: options.Directory = options.HERE,
) -> None:
    """Say what to read closely, what to read once, and what a machine wrote."""
    if pull_request or since:
        raise UsageError("--pr and --since are not built yet.", "Name a range.")
    config = load_config(config_file and directory / config_file)
    repository = Repository.open(directory)
    comparison = resolve(repository, revisions or [], staged=staged, uncommitted=uncommitted)
    common_dir = repository.common_dir
    if dry_run:
        from differential.cli.dry_run import dry_run as print_requests

        with reporting() as events:
            classification = read_and_classify(repository, comparison, config.rules, paths or (), events)
        print_requests(
            classification,
            config,
            backend=backend,
            model=model,
            common_dir=common_dir,
            use_cache=not no_cache,
            refresh=refresh,
        )
        return
    with reporting() as events:
        grouper = choose_grouper(
            config,
            backend=backend,
            model=model,
            common_dir=common_dir,
            use_cache=not no_cache,
            refresh=refresh,
            strict=strict,
            events=events,
        )
        classification = read_and_classify(repository, comparison, config.rules, paths or (), events)
        plan = plan_classes(classification, grouper or local_grouper, events)
        review = Review(plan, texts_of(classification.change))
        keep(repository, review, classification.change, events)
    chosen = format or Format("html" if open_page else "text")
    write_plan(review.plan, review.texts, chosen, output and directory / output, open_page)
