"""The stages from a request to a checked plan. Most are imported late: a cached change never needs them."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from differential import values
from differential.cache import Cache, analysis_cache, answer_store
from differential.config import Config, parse_rules
from differential.events import Events
from differential.git.read import read_change
from differential.git.repository import Repository
from differential.grouping.choose import BackendOptions, Background, choose_grouper, local_grouper, with_kept_answer
from differential.masking import may_hold_secrets, noticed_files
from differential.model.change import RULES_FILE, Change, Codebase, Comparison, Rules
from differential.model.classification import Classification, Grouping, Ordering
from differential.model.plan import Annotation, Group, Plan, PullRequest
from differential.similarity.hashing import canonical_hash

if TYPE_CHECKING:
    from differential.analyse.workers import Workers
    from differential.findings.reports.report_file import ReportFile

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
    trusts_git_folder: bool = True  # False in CI, where the change's author could have written the cache of analyses.
    reports: Sequence["ReportFile"] = ()
    check_annotations: Sequence[Annotation] = ()  # The forge's own.
    review_key: str | None = None  # Under which an agent's answer is kept. With None, none is kept or read.

    @property
    def background(self) -> Background:
        return Background(self.repository, self.pull_request, _cache(self))


class Outcome(NamedTuple):
    plan: Plan
    classification: Classification


def report_files(given: Sequence[str | Path], directory: Path, *, required: bool = True) -> list["ReportFile"]:
    """For a request. One that is `required` is refused here if it is missing or too large."""
    if not given:
        return []
    from differential.findings.reports.report_file import ReportFile

    return [ReportFile(path, directory, required=required) for path in dict.fromkeys(map(Path, given))]


def run(request: PlanRequest, events: Events, already_read: AlreadyRead | None = None) -> Outcome:
    grouper = choose_grouper(request.config, request.backend, request.background, events)
    classification = shown = classified(request, events)
    if request.review_key and request.trusts_git_folder:
        store = answer_store(request.repository.common_dir, events)
        grouper = with_kept_answer(grouper, classification, request.backend, store, request.review_key)
    if already_read and (read := already_read(classification)):
        shown = _with_exemplars(request, classification, read, events)
    reported = None
    if request.reports or request.check_annotations:  # Before a model is paid, since a bad report ends the run.
        from differential.findings.annotations import annotated
        from differential.findings.reports.reported import read_reports

        reported = read_reports(request.repository, shown.change, request.reports, request.check_annotations, events)
        shown = annotated(shown, reported.annotations())

    # A model's replies have a cache of their own, and are audited every time.
    key = _plan_key(request, classification) if grouper is local_grouper and shown is classification else None
    with _cache(request) as cache:
        plan: Plan | None = cache.load(key)
        if not plan:
            from differential.grouping.gate import offered_classes

            events.progress("Grouping classes")
            # Marks must not alter a prompt, or they would cost a cached reply.
            grouping = grouper(offered_classes(classification), classification)
            plan = planned(shown, grouping, events, request.pull_request)
            if not plan.audit.failed_proofs:  # A failed check must warn every time.
                cache.save(key, plan)
    return Outcome(reported.counted(plan) if reported else plan, shown)


def classified(request: PlanRequest, events: Events) -> Classification:
    """The change's hunks and classes, with every proof verified."""
    repository, comparison, rules = request.repository, request.comparison, request.config.rules
    events.progress("Reading the diff")
    if comparison.target and (saved := repository.file_at(comparison.target, RULES_FILE)) is not None:
        rules = parse_rules(saved, f"{RULES_FILE} at {comparison.target[:10]}", events) + rules
    with _cache(request) as cache:
        change = read_change(repository, comparison, request.paths, cache)
        key = _change_key(change, rules)
        classification: Classification | None = cache.load(key)
        if not classification:
            events.progress("Classifying hunks")
            with _tools(request, change, cache) as (workers, codebase):
                classification = classify_change(change, rules, workers, codebase)

                from differential.checked import verified

                classification = verified(classification, workers, codebase, events)
            if not classification.failed_proofs:
                cache.save(key, replace(classification, change=Change(comparison, {})))
    noticed = noticed_files(repository, comparison.base, classification.notices, change.files)
    return replace(classification, change=change, rules=rules, key=key, noticed_files=noticed)


def classify_change(change: Change, rules: Rules, workers: "Workers", codebase: Codebase) -> Classification:
    from differential.analyse.file import analyse_file, files_to_analyse
    from differential.policy.rulebook import policies_of

    policies = policies_of(change, rules)
    analyses = workers.start(analyse_file, files_to_analyse(change, policies))

    # These are imported, and find what needs no syntax, while the workers parse.
    from differential.classify.hunks import classes_of, cut_hunks
    from differential.classify.ledger import Ledger
    from differential.classify.passes import run_passes
    from differential.classify.removals import removed_names
    from differential.findings.finding import FinderInput
    from differential.findings.leftovers import Leftovers
    from differential.findings.notices import find_all, notices_of
    from differential.findings.packages import package_changes
    from differential.names.links import Linker

    packages = package_changes(change, codebase)
    findings = find_all(FinderInput(change, policies, rules, packages, analyses))
    ledger = Ledger(change.files, policies, analyses(), workers, rules, codebase, packages)

    leftovers = Leftovers(change, policies, ledger.sites, ledger.analyses)
    outlines = {path: each.outline for path, each in ledger.analyses.items()}
    linker = Linker(change, policies, outlines, leftovers.gone_names, codebase, workers)
    codebase.search_ahead([*leftovers.words, *removed_names(ledger)])
    run_passes(ledger, findings)
    secrets = workers.start(may_hold_secrets, dict.fromkeys(change.files))  # They would be idle while hunks are cut.
    claimed = cut_hunks(ledger)
    hunks, classes = tuple(hunk for hunk, _ in claimed), classes_of(claimed, policies)
    links, cut_short = linker.link(classes.values())
    notices = notices_of([*leftovers.findings(codebase, linker), *findings, *ledger.odd_ones], change.files)
    clean = frozenset(path for path, may_hold in secrets().items() if not may_hold)
    return Classification(
        change,
        policies,
        hunks,
        classes,
        notices,
        ledger.cut_short + cut_short,
        packages=packages.changed,
        links=links,
        without_secrets=clean,
    )


def planned(
    classification: Classification, grouping: Grouping, events: Events, pull_request: PullRequest | None = None
) -> Plan:
    """The stages after a backend's answer: annotations, the gate, the noise tier, the order, and the plan's check."""
    from differential.checked import checked_plan
    from differential.findings.annotations import annotated
    from differential.grouping.gate import gate, noise_groups
    from differential.grouping.order import order
    from differential.grouping.tests import with_tests_apart

    def arrange(groups: Sequence[Group], classification: Classification, first_number: int) -> Ordering:
        apart = with_tests_apart(gate(groups, classification), classification)
        return order([*apart, *noise_groups(classification)], classification, first_number)

    return checked_plan(annotated(classification, grouping.annotations), grouping, arrange, events, pull_request)


def _with_exemplars(
    request: PlanRequest, classification: Classification, read: Collection[str], events: Events
) -> Classification:
    from differential.checked import verified
    from differential.classify.exemplars import keep_exemplars

    kept = keep_exemplars(classification, read)
    if kept is classification:
        return classification
    with _cache(request) as cache, _tools(request, kept.change, cache) as (workers, codebase):
        return verified(kept, workers, codebase, events)


def _cache(request: PlanRequest) -> Cache:
    is_wanted = request.backend.use_cache and request.trusts_git_folder
    return analysis_cache(request.repository.common_dir, enabled=is_wanted)


@contextmanager
def _tools(request: PlanRequest, change: Change, cache: Cache) -> Iterator[tuple["Workers", Codebase]]:
    """What the stages ask about the changed files, and about all the others."""
    from differential.analyse.workers import Workers
    from differential.git.codebase import GitCodebase

    with Workers(change.files, cache) as workers:
        workers.start_processes()
        yield workers, GitCodebase(request.repository, change, cache)


def _change_key(change: Change, rules: Rules) -> str | None:
    """All that a classification depends on. None where that includes uncommitted files that were not read."""
    comparison = change.comparison
    if change.left_out_files and not comparison.head:
        return None
    digests = [file.digest for file in change.files.values()]
    return canonical_hash((values.build_id(), comparison.base, comparison.head, change.paths, repr(rules), digests))


def _plan_key(request: PlanRequest, classification: Classification) -> str | None:
    """A plan also rests on the commits, and on what the change is called."""
    change = classification.change
    about = replace(change, files={}, history=replace(change.history, writers={}))
    return classification.key and canonical_hash((classification.key, repr(about), repr(request.pull_request)))
