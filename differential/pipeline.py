"""The stages in order."""

from collections.abc import Callable, Sequence
from functools import partial

from differential.assemble import assemble
from differential.change import RULES_FILE, Comparison, Rules
from differential.check import check
from differential.classes import Classification, Grouping, ShapeClass
from differential.config import parse_rules
from differential.events import Events
from differential.git.read import read_change
from differential.git.repository import Repository
from differential.git.search import find_words
from differential.grouping.gate import gate
from differential.grouping.local import group_locally
from differential.grouping.noise import noise_groups, offered_classes
from differential.grouping.order import order
from differential.plan import Plan
from differential.shapes.classify import classify

# Groups the offered classes and audits its own answer.
Grouper = Callable[[Sequence[ShapeClass], Classification], Grouping]


def local_grouper(offered: Sequence[ShapeClass], classification: Classification) -> Grouping:
    return Grouping(tuple(group_locally(offered, classification)))


def read_and_classify(
    repository: Repository, comparison: Comparison, rules: Rules, paths: Sequence[str], events: Events
) -> Classification:
    """`rules` are the user's; the target's own are added here."""
    events.progress("Reading the diff")
    if comparison.target and (saved := repository.file_at(comparison.target, RULES_FILE)) is not None:
        rules = parse_rules(saved, f"{RULES_FILE} at {comparison.target[:10]}", events) + rules
    change = read_change(repository, comparison, paths)
    events.progress("Classifying hunks")
    return classify(change, rules, partial(find_words, repository, comparison))


def plan_classes(classification: Classification, grouper: Grouper, events: Events) -> Plan:
    events.progress("Grouping classes")
    grouping = grouper(offered_classes(classification), classification)
    groups = gate(grouping.groups, classification) + noise_groups(classification)
    plan = assemble(classification, grouping, order(groups, classification))
    check(plan, classification.change)
    return plan
