"""`differential ci`."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, get_args

import typer

from differential.cli import options
from differential.cli.output import reporting, say
from differential.cli.plan_options import GroupingOptions, Paths, with_shared_options
from differential.cli.publish import Commenter, write_files, write_log, write_summary
from differential.cli.views import Views
from differential.config.table import suggest
from differential.errors import DifferentialError, LimitPassedError, UsageError
from differential.events import Events
from differential.forges import current_job
from differential.forges.checkout import trusted_config
from differential.forges.job_range import deepen_range, fetch_version, find_range
from differential.forges.protocol import Job
from differential.git.ranges import resolve
from differential.git.repository import Repository
from differential.model.change import Comparison
from differential.model.kinds import NoticeKind
from differential.model.plan import Plan
from differential.pipeline import PlanRequest
from differential.review.seen.rounds import Earlier, version_at
from differential.review.start import start_review
from differential.text import count

NOTICE_KINDS: tuple[str, ...] = get_args(NoticeKind)

Range = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="RANGE", show_default=False, help="As for `plan`. Not needed on GitHub Actions or GitLab CI."
    ),
]
Comment = Annotated[bool, typer.Option("--comment", help="Post the plan as one comment, and update it on later runs.")]
MostLines = Annotated[
    int | None,
    typer.Option(
        "--max-read-lines",
        metavar="N",
        parser=options.whole_number("--max-read-lines", 0),
        help="Exit 3 if there are more than N lines to read.",
    ),
]
FailOn = Annotated[
    list[str] | None,
    typer.Option(
        "--fail-on",
        metavar="KIND",
        autocompletion=lambda: NOTICE_KINDS,
        help="Exit 3 on a notice of this kind, such as odd_one_out. Repeatable.",
    ),
]
Folder = Annotated[
    Path,
    typer.Option(
        "-o",
        "--output-dir",
        metavar="DIR",
        show_default=False,
        help="Where to write the files. Default: differential-plan.",
    ),
]


@with_shared_options
def command(
    revisions: Range = None,
    comment: Comment = False,
    most_lines: MostLines = None,
    fail_on: FailOn = None,
    folder: Folder = Path("differential-plan"),
    paths: Paths = None,
    *,
    grouping: GroupingOptions,
    directory: options.Directory = options.HERE,
) -> None:
    """Plan a pull request in a CI job. It writes a job summary, annotations, and the plan as files."""
    failing, paths = _notice_kinds(fail_on or []), paths or []
    job = current_job(os.environ)
    repository = Repository.open(directory)
    with reporting() as events:
        if job and job.range is None and not revisions:
            job = job.forge.look_up(job, os.environ, events)
            if job is None:
                say("Nothing to plan: this run's commit is no longer the head of an open pull request.")
                return
        comparison = _comparison(repository, job, revisions or [], events)
        config = trusted_config(repository, comparison, grouping.config_path(directory), events)
        request = PlanRequest(
            repository, comparison, config, paths, grouping.for_backend(), job.request if job else None
        )
        commenter = Commenter(job, paths, events) if comment else None
        old_head = (commenter and commenter.previous_head(comparison)) or (job and job.previous_head)
        held = _HeldWarnings(events)
        earlier = _earlier(request, old_head, held) if old_head else None
        # Nobody has read anything here, whatever a restored folder may say.
        review = start_review(request, held, earlier=earlier, use_marks=False)
        views = Views(repository, review, mask_diff=True)
        for warning in views.secrets.masked(held.warnings):
            events.warning(warning)

    write_log(job, views, failing)
    write_summary(job, views)
    write_files(job, repository, views, directory / folder, failing)
    if commenter:
        commenter.publish(views)
    _check_limits(review.plan, most_lines, failing)


class _HeldWarnings(Events):
    """A warning may quote the change, whose secrets are not known until it is planned."""

    def __init__(self, shown: Events) -> None:
        self._shown = shown
        self.warnings: list[str] = []

    def progress(self, message: str) -> None:
        self._shown.progress(message)

    def warning(self, message: str) -> None:
        self.warnings.append(message)


def _notice_kinds(given: Sequence[str]) -> list[str]:
    kinds = [kind.lower().replace("-", "_") for each in given for kind in each.replace(",", " ").split()]
    for kind in kinds:
        if kind not in NOTICE_KINDS:
            raise UsageError(f"No kind of notice is named `{kind}`.", suggest(kind, NOTICE_KINDS))
    return kinds


def _comparison(repository: Repository, job: Job | None, revisions: Sequence[str], events: Events) -> Comparison:
    if revisions:
        deepen_range(repository, revisions, job)
        return resolve(repository, revisions)
    if job is None or job.range is None:
        raise UsageError(
            "Cannot tell what to plan: this is not a CI job for a pull request, merge request or merge queue.",
            "Give a range, as in `differential ci origin/main...HEAD`.",
        )
    return find_range(repository, job, job.range, events)


def _earlier(request: PlanRequest, old_head: str, events: Events) -> Earlier | None:
    """The change before the last push. The plan is whole without it."""
    comparison = request.comparison
    if old_head == comparison.head or comparison.target is None:
        return None
    try:
        fetch_version(request.repository, comparison.target, old_head)
        return version_at(request, old_head, events, was_read=False)
    except DifferentialError as error:
        events.warning(f"Cannot say what is new since {old_head[:10]}. {error.message}")
        return None


def _check_limits(plan: Plan, most_lines: int | None, failing: Sequence[str]) -> None:
    passed = []
    if most_lines is not None and plan.audit.read_lines > most_lines:
        passed.append(f"{count(plan.audit.read_lines, 'line')} to read, and --max-read-lines is {most_lines:,}")
    for kind in dict.fromkeys(failing):
        if found := sum(notice.kind == kind for notice in plan.notices):
            passed.append(f"{count(found, 'notice')} of the kind {kind}")
    if passed:
        raise LimitPassedError(
            f"The change is over a limit: {'; '.join(passed)}.", "See the plan above, then fix or split the change."
        )
