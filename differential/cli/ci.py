"""`differential ci`, and where it puts a plan: the log, the job summary, files and the comment."""

import os
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Annotated, get_args

import typer

from differential.cli import options
from differential.cli.output import reporting, say, warn, write_document, write_text
from differential.cli.plan_options import GroupingOptions, Paths, Reports, with_shared_options
from differential.config.table import suggest
from differential.errors import DifferentialError, LimitPassedError, UsageError
from differential.events import Events, KeptWarnings
from differential.forges.ci_checkout import deepen_range, fetch_version, find_range, prepare_folder, trusted_config
from differential.forges.ci_jobs import LONGEST_SUMMARY, Job, PlanComment, PlanMarker, current_job
from differential.git.ranges import resolve
from differential.git.repository import Repository
from differential.model.change import Comparison
from differential.model.kinds import NoticeKind
from differential.model.plan import Plan
from differential.pipeline import PlanRequest, report_files
from differential.review.outgoing import PlanFormat, Views
from differential.review.planning import start_review
from differential.review.seen.rounds import Earlier, version_at
from differential.text import count
from differential.views.markdown import render_markdown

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
    options.number_option("--max-read-lines", least=0, help="Exit 3 if there are more than N lines to read."),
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
    options.path_option(
        "-o", "--output-dir", metavar="DIR", help="Where to write the files. Default: differential-plan."
    ),
]

FILES = {"plan.json": PlanFormat.json, "plan.md": PlanFormat.markdown, "plan.html": PlanFormat.html}


@with_shared_options
def ci(
    revisions: Range = None,
    comment: Comment = False,
    most_lines: MostLines = None,
    fail_on: FailOn = None,
    folder: Folder = Path("differential-plan"),
    paths: Paths = None,
    reports: Reports = None,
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
            job = job.look_up(os.environ, events)
            if job is None:
                say("Nothing to plan: this run's commit is no longer the head of an open pull request.")
                return
        comparison = _comparison(repository, job, revisions or [], events)
        config = trusted_config(repository, comparison, grouping.config_path(directory), events)
        backend, pull_request = grouping.for_backend(), job.checked_request(comparison.head, events) if job else None
        files = report_files(reports or [], directory, required=False)  # Tests that failed may have written none.
        request = PlanRequest(
            repository, comparison, config, paths, backend, pull_request, trusts_git_folder=False, reports=files
        )
        commenter = _Commenter(job, paths, events) if comment else None
        old_head = (commenter and commenter.previous_head(comparison)) or (job and job.previous_head)
        # A warning may quote the change, whose secrets are not known until it is planned.
        held = KeptWarnings(events, passes_on=False)
        earlier = _earlier(request, old_head, held) if old_head else None
        # Nobody has read anything here, whatever a restored folder may say.
        review = start_review(request, held, earlier=earlier, use_marks=False)
        views = Views(repository, review, mask_diff=True)
        for warning in views.secrets.masked(held.warnings):
            events.warning(warning)

    _write_log(job, views, failing)
    _write_summary(job, views)
    _write_files(job, repository, views, directory / folder, failing)
    if commenter:
        commenter.publish(views)
    _check_limits(review.plan, most_lines, failing)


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


def _write_log(job: Job | None, views: Views, failing: Collection[str]) -> None:
    write_text(views.render(PlanFormat.text).decode())
    if job and job.annotates:
        write_text("".join(f"{line}\n" for line in job.log_lines(views.plan, failing)))


def _write_summary(job: Job | None, views: Views) -> None:
    if job is None or job.summary is None:
        return
    try:
        with job.summary.open("ab") as file:
            room = LONGEST_SUMMARY - file.tell() - 1
            file.write(b"\n" + render_markdown(views.plan, views.state, limit=room).encode())
    except OSError as error:
        warn(f"Cannot write the job summary: {error.strerror}.")


def _write_files(job: Job | None, repository: Repository, views: Views, folder: Path, failing: Collection[str]) -> None:
    documents = {name: views.render(format) for name, format in FILES.items()}
    if job:
        documents.update(job.artifacts(views.plan, failing))
    folder = prepare_folder(repository, folder, documents)
    for name, document in documents.items():
        write_document(document, folder / name)
    say(f"Wrote {', '.join(documents)} in {folder}")


class _Commenter:
    """Whatever goes wrong with the comment costs one warning, not the job."""

    def __init__(self, job: Job | None, paths: Sequence[str], events: Events) -> None:
        self._comment: PlanComment | None = None
        self._last: PlanMarker | None = None
        if job is None or job.request is None or job.login is None:
            events.warning("The comment was not posted: this job is not for a pull or merge request.")
            return
        self._limit = job.forge.longest_comment
        try:
            comment = PlanComment(job.login.open(job.request.number), paths)
            self._comment, self._last = comment, comment.last_marker()
        except DifferentialError as error:
            events.warning(_not_posted(error))

    def previous_head(self, comparison: Comparison) -> str | None:
        """The head that the comment describes. A second run on the same head keeps its earlier one."""
        if self._last is None:
            return None
        return self._last.since if self._last.head == comparison.head else self._last.head

    def publish(self, views: Views) -> None:
        if self._comment is None:
            return
        plan, state = views.plan, views.state
        marker = PlanMarker(self._comment.scope, plan.source.head or "", state.since.head if state.since else "")
        try:
            self._comment.publish(marker, render_markdown(plan, state, limit=self._limit - len(str(marker))))
        except DifferentialError as error:
            warn(_not_posted(error))
        else:
            say("The comment is up to date.")


def _not_posted(error: DifferentialError) -> str:
    return f"The comment was not posted. {error.message} {error.hint}"
