"""The one way from a request to a checked plan."""

from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from differential.assemble import assemble
from differential.config import Config, parse_rules
from differential.events import Events
from differential.evidence.classify import classify
from differential.evidence.exemplars import keep_exemplars
from differential.git.read import read_change
from differential.git.repository import Repository
from differential.git.search import find_words
from differential.grouping.choose import BackendOptions, choose_grouper
from differential.grouping.gate import gate
from differential.grouping.noise import noise_groups, offered_classes
from differential.grouping.order import order
from differential.model.change import RULES_FILE, Comparison
from differential.model.classes import Classification, Grouping
from differential.model.plan import Plan, PullRequest
from differential.verify.plan import check

# Gives the ids of the hunks that the reviewer has read in an earlier round.
AlreadyRead = Callable[[Classification], Container[str]]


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
    classification = read_and_classify(request, events)
    events.progress("Grouping classes")
    grouping = grouper(offered_classes(classification), classification)
    if already_read:  # Only now: marks must not alter a prompt, or they would cost a cached reply.
        classification = keep_exemplars(classification, already_read(classification))
    return Outcome(checked_plan(classification, grouping, request.pull_request), classification)


def read_and_classify(request: PlanRequest, events: Events) -> Classification:
    repository, comparison, rules = request.repository, request.comparison, request.config.rules
    events.progress("Reading the diff")
    if comparison.target and (saved := repository.file_at(comparison.target, RULES_FILE)) is not None:
        rules = parse_rules(saved, f"{RULES_FILE} at {comparison.target[:10]}", events) + rules
    change = read_change(repository, comparison, request.paths)
    events.progress("Classifying hunks")
    return classify(change, rules, partial(find_words, repository, comparison))


def checked_plan(classification: Classification, grouping: Grouping, pull_request: PullRequest | None = None) -> Plan:
    groups = gate(grouping.groups, classification) + noise_groups(classification)
    plan = assemble(classification, grouping, order(groups, classification), pull_request)
    check(plan, classification.change)
    return plan
