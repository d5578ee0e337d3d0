"""Write down what the stages found, as the plan."""

import base64
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from differential.model.change import Change, FileChange, Version
from differential.model.classification import Classification, FilePolicy, Grouping, Ordering
from differential.model.kinds import Action, Effort, StepAction
from differential.model.plan import Audit, File, Generator, Hunk, Plan, PullRequest, ShapeClass, Source, Step
from differential.model.published import internal_defaults
from differential.version import __version__

STAGES = ("read", "classify", "verify", "group", "audit", "gate", "order", "check")


def assemble(
    classification: Classification, grouping: Grouping, ordering: Ordering, pull_request: PullRequest | None = None
) -> Plan:
    change, policies = classification.change, classification.policies
    class_of = {hunk.id: shape.id for shape in classification.classes.values() for hunk in shape.hunks}
    by_id = {
        hunk.id: _hunk(hunk, group.effort, class_of[hunk.id], classification)
        for group, members in zip(ordering.groups, ordering.hunks, strict=True)
        for hunk in members
    }
    hunks = tuple(by_id[hunk.id] for hunk in classification.hunks)
    return Plan(
        source=_source(change, pull_request),
        generator=Generator(
            version=__version__,
            stages=STAGES,
            backend=grouping.backend,
            model=grouping.model,
            cache=grouping.cache,
            degraded=grouping.degraded,
            incomplete=grouping.incomplete,
            usage=grouping.usage,
            cut_short=change.cut_short + classification.cut_short,
        ),
        files=tuple(_file(file, policies[path]) for path, file in change.files.items()),
        hunks=hunks,
        classes=tuple(
            replace(shape, **internal_defaults(ShapeClass)).with_hunks(by_id[hunk.id] for hunk in shape.hunks)
            for shape in classification.classes.values()
        ),
        groups=ordering.groups,
        dependencies=ordering.dependencies,
        cycles=ordering.cycles,
        reading_plan=tuple(_steps(ordering, by_id)),
        notices=classification.notices,
        audit=_audit(hunks, grouping, classification.failed_proofs),
        packages=classification.packages,
        summary=grouping.summary,
        annotations=classification.annotations,
    )


def _hunk(hunk: Hunk, effort: Effort, class_id: str, classification: Classification) -> Hunk:
    if hunk.id in classification.opened:  # One of a generated file stays in the noise tier, and is drawn there.
        return replace(hunk, listed=False).in_plan("close", class_id, drawn_open=effort == "noise")
    return hunk.in_plan(effort, class_id, classification.policies[hunk.path].drawn_open)


def _source(change: Change, pull_request: PullRequest | None) -> Source:
    return Source(
        base=change.comparison.base,
        head=change.comparison.head,
        target=change.comparison.target,
        description=change.comparison.description,
        paths=change.paths,
        left_out_files=change.left_out_files,
        left_out_lines=change.left_out_lines,
        pull_request=pull_request,
        commits=change.history.commits,
        commit_count=change.history.count,
        named_commit=change.comparison.named_commit,
    )


def _file(file: FileChange, policy: FilePolicy) -> File:
    renamed = file.status == "renamed"
    return File(
        path=file.path,
        old_path=file.old.path if renamed else None,
        path_base64=_exact_path(file.new),
        old_path_base64=_exact_path(file.old) if renamed else None,
        status=file.status,
        rename_similarity=file.rename_similarity,
        generated=policy.generated is not None,
        binary=file.binary,
        role=policy.role,
    )


def _exact_path(version: Version) -> str | None:
    return None if version.path.encode() == version.raw_path else base64.b64encode(version.raw_path).decode()


def _steps(ordering: Ordering, by_id: Mapping[str, Hunk]) -> Iterator[Step]:
    for group, hunks in zip(ordering.groups, ordering.hunks, strict=True):
        reading: StepAction = "read" if group.effort == "close" else "exemplars"
        hunk_ids: dict[Action, list[str]] = {"read": [], "skip": [], "fold": []}
        for hunk in hunks:
            hunk_ids[by_id[hunk.id].action].append(hunk.id)
        for action, found in hunk_ids.items():
            if found:
                yield Step(group.id, reading if action == "read" else action, tuple(found))


def _audit(hunks: Sequence[Hunk], grouping: Grouping, failed_proofs: Sequence[str]) -> Audit:
    numbers = Counter(hunk.action for hunk in hunks)
    lines = {action: sum(hunk.size for hunk in hunks if hunk.action == action) for action in ("read", "skip", "fold")}
    return Audit(
        coverage=grouping.coverage,
        missing=grouping.missing,
        duplicated=grouping.duplicated,
        hallucinated=grouping.hallucinated,
        read_hunks=numbers["read"],
        skipped_hunks=numbers["skip"],
        folded_hunks=numbers["fold"],
        read_lines=lines["read"],
        skipped_lines=lines["skip"],
        folded_lines=lines["fold"],
        prose_lines=sum(hunk.size for hunk in hunks if hunk.prose and hunk.action == "read"),
        listed_lines=sum(hunk.size for hunk in hunks if hunk.listed),
        failed_proofs=failed_proofs,
        dropped_annotations=grouping.dropped_annotations,
    )
