"""The two checks that stand between a classification and a plan."""

from differential.assemble import assemble
from differential.events import Events
from differential.grouping.gate import gate
from differential.grouping.noise import noise_groups
from differential.grouping.order import order
from differential.model.classes import Classification, Grouping
from differential.model.codebase import Codebase
from differential.model.plan import Plan, PullRequest
from differential.policy.roles import rank_of
from differential.syntax.workers import Workers
from differential.text import count
from differential.verify.plan import check
from differential.verify.proofs import failed_proofs, without_proofs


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
