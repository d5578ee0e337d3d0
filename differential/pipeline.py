"""The one way from a request to a checked plan."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from differential.assemble import assemble
from differential.config import Config, parse_rules
from differential.events import Events
from differential.evidence.classify import classify
from differential.evidence.exemplars import keep_exemplars
from differential.git.codebase import GitCodebase
from differential.git.read import read_change
from differential.git.repository import Repository
from differential.grouping.choose import BackendOptions, choose_grouper
from differential.grouping.gate import gate
from differential.grouping.noise import noise_groups, offered_classes
from differential.grouping.order import order
from differential.model.change import RULES_FILE, Change, Comparison, Rules
from differential.model.classes import Classification, Grouping
from differential.model.codebase import Codebase
from differential.model.plan import Plan, PullRequest
from differential.policy.roles import rank_of
from differential.syntax.workers import Workers
from differential.text import count
from differential.verify.plan import check
from differential.verify.proofs import failed_proofs, without_proofs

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
        classification = classify(change, rules, codebase, workers)
        shown = keep_exemplars(classification, already_read(classification)) if already_read else classification
        shown = verified(shown, workers, codebase, events)
    events.progress("Grouping classes")
    # Marks must not alter a prompt, or they would cost a cached reply.
    grouping = grouper(offered_classes(classification), classification)
    return Outcome(checked_plan(shown, grouping, request.pull_request), shown)


def read_and_classify(request: PlanRequest, events: Events) -> Classification:
    """For what needs the classes but shows no plan of them."""
    change, rules, codebase = _read(request, events)
    with Workers(change.files) as workers:
        events.progress("Classifying hunks")
        return classify(change, rules, codebase, workers)


def _read(request: PlanRequest, events: Events) -> tuple[Change, Rules, Codebase]:
    repository, comparison, rules = request.repository, request.comparison, request.config.rules
    events.progress("Reading the diff")
    if comparison.target and (saved := repository.file_at(comparison.target, RULES_FILE)) is not None:
        rules = parse_rules(saved, f"{RULES_FILE} at {comparison.target[:10]}", events) + rules
    return read_change(repository, comparison, request.paths), rules, GitCodebase(repository, comparison)


def verified(classification: Classification, workers: Workers, codebase: Codebase, events: Events) -> Classification:
    failures = failed_proofs(classification, workers, codebase, rank_of)
    if not failures:
        return classification
    (first, *_), fault = failures[0]
    events.warning(
        f"{count(len(failures), 'proof')} failed, and what they were for is read. The first, for {first.id} in"
        f" {classification.change.files[first.file].path}: {fault}. This is a bug in differential; please report it."
    )
    return without_proofs(classification, failures)


def checked_plan(classification: Classification, grouping: Grouping, pull_request: PullRequest | None = None) -> Plan:
    groups = gate(grouping.groups, classification) + noise_groups(classification)
    plan = assemble(classification, grouping, order(groups, classification), pull_request)
    check(plan, classification.change)
    return plan
