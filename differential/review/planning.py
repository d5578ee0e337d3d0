"""From what the user asks to plan to a review. Every front end plans, and plans again, through this."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from differential import pipeline
from differential.config import Config
from differential.errors import UsageError
from differential.events import Events
from differential.git.history import first_commit
from differential.git.ranges import resolve
from differential.git.refs import branch_name, lookup, ref_of
from differential.git.repository import Repository
from differential.grouping.choose import BackendOptions, Handed
from differential.model.change import Change
from differential.pipeline import PlanRequest
from differential.review.folders import marks_path
from differential.review.last import Origin, Review, entries_of, save_review, texts_of
from differential.text import decode

if TYPE_CHECKING:
    from differential.findings.reports.report_file import ReportFile
    from differential.forges.hosts import RequestName
    from differential.review.seen.rounds import Earlier

LAST = "last"
STDIN = Path("-")
PATCH_SUFFIXES = (".patch", ".diff", ".mbox", ".eml")


@dataclass(frozen=True)
class PlanArguments:
    """What to plan, as the user named it. Each use looks the names up afresh."""

    revisions: Sequence[str] = ()
    staged: bool = False
    uncommitted: bool = False
    pr: "RequestName | None" = None
    since: str | None = None
    paths: Sequence[str] = ()
    backend: BackendOptions = field(default_factory=BackendOptions)
    patch: Path | None = None
    groups: Path | None = None
    read_stdin: Callable[[], bytes] = bytes  # For a `patch` or `groups` that is STDIN.
    reports: Sequence["ReportFile"] = ()

    def __post_init__(self) -> None:
        if self.patch and (self.pr is not None or self.staged or self.uncommitted):
            raise UsageError(
                "--patch cannot be used with --pr, --staged or --uncommitted.", "Choose one thing to plan."
            )
        if self.groups and (self.backend.backend or self.backend.model):
            raise UsageError(
                "--groups cannot be used with --backend or --model.", "It replaces the backend, so leave those out."
            )
        if [self.patch, self.groups, *(each.path or STDIN for each in self.reports)].count(STDIN) > 1:
            raise UsageError("Only one of --patch, --groups and --report can read stdin.", "Save the others in files.")
        if self.pr is not None:
            _check_request(self.pr.number, self.revisions, self.staged or self.uncommitted)

    def request(self, repository: Repository, config: Config, events: Events) -> PlanRequest:
        revisions, pull_request, annotations = list(self.revisions), None, []
        backend = self.backend
        if self.groups:
            backend = backend._replace(groups=Handed(_name(self.groups), self._read(self.groups, repository)))
        if self.patch:
            from differential.git.patches import apply_patch

            comparison = apply_patch(repository, self._read(self.patch, repository), _name(self.patch), revisions)
        elif self.pr is None:
            _refuse_patch_file(repository, revisions)
            comparison = resolve(repository, revisions, staged=self.staged, uncommitted=self.uncommitted)
        else:
            from differential.forges.request import check_annotations, fetch_request

            comparison, pull_request = fetch_request(repository, self.pr, next(iter(revisions), None), events)
            annotations = check_annotations(pull_request, comparison.head, events)
        request = PlanRequest(repository, comparison, config, self.paths, backend, pull_request)
        return replace(request, reports=self.reports, check_annotations=annotations)

    def review(self, repository: Repository, config: Config, events: Events) -> Review:
        """Makes the plan, and saves it as the last one."""
        request = self.request(repository, config, events)
        ref = "" if self.patch or self.pr is not None else ref_of(repository, request.comparison, self.revisions)
        name = branch_name(ref) or self._change_name(request)
        earlier = None
        if self.since is not None and self.since != LAST:
            from differential.review.seen.rounds import version_at

            earlier = version_at(request, self.since, events, was_read=True)
        review = start_review(request, events, name=name, ref=ref, earlier=earlier, since_last=self.since == LAST)
        if self.pr is None:
            return review
        from differential.review.submit.threads import fetch_threads

        return fetch_threads(repository, review, events)

    def again(self) -> "PlanArguments":
        """For the plans after the first. What was handed in is kept by then, and a file of it would not fit an edit."""
        backend = self.backend._replace(forget_groups=False)
        return replace(self, groups=None, backend=backend._replace(annotate=None) if self.groups else backend)

    def _change_name(self, request: PlanRequest) -> str:
        if self.patch:  # A pipe has no name that a later version would come under.
            is_file = self.patch != STDIN and (request.repository.directory / self.patch).is_file()
            return f"patch {_name(self.patch)}" if is_file else ""
        return "" if self.pr is None else f"pull request {self.pr.number}"

    def _read(self, file: Path, repository: Repository) -> bytes:
        try:
            return self.read_stdin() if file == STDIN else (repository.directory / file).read_bytes()
        except OSError as error:
            raise UsageError(f"Cannot read {file}: {error.strerror}.", "Name one file, or - for stdin.") from error


def start_review(
    request: PlanRequest,
    events: Events,
    *,
    name: str = "",
    ref: str = "",
    earlier: "Earlier | None" = None,
    since_last: bool = False,
    use_marks: bool = True,
) -> Review:
    """`name` is that of the change's branch, request or patch file. `ref` moves when its author commits."""
    repository = request.repository
    commit = request.comparison.head or lookup(repository, "HEAD") or ""
    key, rounds = name or _first_commit(request, commit), None
    if earlier or since_last or (use_marks and marks_path(repository).exists()):
        from differential.review.resume import EarlierRounds  # Most plans have none, and it is slow to import.

        rounds = EarlierRounds(request, events, key, earlier)
        if use_marks:
            rounds.find_review(name, commit, since_last=since_last)

    request = replace(request, review_key=key)
    plan, classification = pipeline.run(request, events, rounds.exemplars_read if rounds else lambda _: set())
    origin = _origin(repository, classification.change, ref)
    entries = {path: entries_of(file) for path, file in classification.change.files.items()}
    review = Review(plan, texts_of(classification), name, commit, key=key, origin=origin, entries=entries)
    review = replace(review, without_secrets=classification.without_secrets)
    if rounds:
        review = rounds.apply(review, classification)
    try:
        return save_review(repository, review, classification)
    except OSError as error:
        events.warning(f"Cannot save the plan ({error.strerror}), so show, mark, find and explain will not see it.")
        return review


def _first_commit(request: PlanRequest, commit: str) -> str:
    """For a change with no name. An amendment or a rebase keeps the date and the subject of its first commit."""
    first = first_commit(request.repository, request.comparison.base, commit) if commit else None
    return first or f"work on {commit[:12] or 'no commit'}"


def _origin(repository: Repository, change: Change, ref: str) -> Origin:
    comparison = change.comparison
    origin = Origin(base=comparison.base, head=comparison.head, paths=change.paths, folder=str(repository.directory))
    if comparison.head:
        return origin._replace(ref=ref)
    blobs = dict.fromkeys(file.old.path for file in change.files.values()) | {
        file.path: file.new.id for file in change.files.values()
    }
    return origin._replace(blobs=blobs, staged=comparison.staged)


def _name(file: Path) -> str:
    return "stdin" if file == STDIN else decode(os.fsencode(file.name))


def _refuse_patch_file(repository: Repository, revisions: Sequence[str]) -> None:
    for name in revisions:
        if (
            name.endswith(PATCH_SUFFIXES)
            and os.path.isfile(repository.directory / name)
            and not lookup(repository, name)
        ):
            raise UsageError(f"{name} is a file, not a revision.", f"To plan it, use --patch {name}.")


def _check_request(number: int, revisions: Sequence[str], local_work: bool) -> None:
    if number < 1:
        raise UsageError(f"No pull request has the number {number}.", "Give the number from its URL, as in --pr 123.")
    if local_work:
        raise UsageError("--pr cannot be used with --staged or --uncommitted.", "Choose one thing to plan.")
    if len(revisions) > 1 or any(".." in name or name.endswith("^!") for name in revisions):
        raise UsageError(
            "--pr takes no range.", f"Leave the range out, or give only the target branch: --pr {number} BRANCH."
        )
