"""The one way from a request to a checked plan."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from differential.analyse.studies import start_studies
from differential.analyse.workers import Workers
from differential.config import Config, parse_rules
from differential.events import Events
from differential.git.codebase import GitCodebase
from differential.git.read import read_change
from differential.git.repository import Repository
from differential.grouping.choose import BackendOptions, choose_grouper
from differential.grouping.noise import offered_classes
from differential.model.change import RULES_FILE, Change, Comparison, Rules
from differential.model.classes import Classification
from differential.model.codebase import Codebase
from differential.model.plan import Plan, PullRequest

# Gives the ids of the hunks that the reviewer has read in an earlier round.
AlreadyRead = Callable[[Classification], Collection[str]]


@dataclass(frozen=True)
class PlanRequest:
    repository: Repository
    comparison: Comparison
    config: Config = field(default_factory=Config)
    paths: Sequence[str] = ()
    backend: BackendOptions = field(default_factory=BackendOptions)
    pull_request: PullRequest | None = None


class Outcome(NamedTuple):
    plan: Plan
    classification: Classification


def run(request: PlanRequest, events: Events, already_read: AlreadyRead | None = None) -> Outcome:
    grouper = choose_grouper(request.config, request.backend, request.repository.common_dir, events)
    change, rules, codebase = _read(request, events)
    with Workers(change.files) as workers:
        events.progress("Classifying hunks")
        studies = start_studies(change, rules, workers)
        # Imported here, while the workers are busy.
        from differential.checked import checked_plan, verified
        from differential.classify.exemplars import keep_exemplars
        from differential.classify.passes import classify

        classification = classify(studies, codebase)
        del studies  # Half of a large plan's memory.
        shown = keep_exemplars(classification, already_read(classification)) if already_read else classification
        shown = verified(shown, workers, codebase, events)
    events.progress("Grouping classes")
    # Marks must not alter a prompt, or they would cost a cached reply.
    grouping = grouper(offered_classes(classification), classification)
    return Outcome(checked_plan(shown, grouping, events, request.pull_request), shown)


def read_and_classify(request: PlanRequest, events: Events) -> Classification:
    """For what needs the classes but shows no plan of them."""
    from differential.classify.passes import classify

    change, rules, codebase = _read(request, events)
    with Workers(change.files) as workers:
        events.progress("Classifying hunks")
        return classify(start_studies(change, rules, workers), codebase)


def _read(request: PlanRequest, events: Events) -> tuple[Change, Rules, Codebase]:
    repository, comparison, rules = request.repository, request.comparison, request.config.rules
    events.progress("Reading the diff")
    if comparison.target and (saved := repository.file_at(comparison.target, RULES_FILE)) is not None:
        rules = parse_rules(saved, f"{RULES_FILE} at {comparison.target[:10]}", events) + rules
    return read_change(repository, comparison, request.paths), rules, GitCodebase(repository, comparison)
