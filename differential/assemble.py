"""Write down what the stages found, as the plan."""

import base64
from collections import Counter
from collections.abc import Iterator
from typing import Any

from differential.model.change import SIDE_NAMES, Version
from differential.model.classes import Classification, Grouping, Hunk, Ordering, ShapeClass
from differential.model.kinds import Action, Effort, StepAction
from differential.model.plan import Plan, PullRequest
from differential.model.proof import Generated, Original
from differential.model.summaries import summarise
from differential.version import __version__

STAGES = ["read", "classify", "verify", "group", "audit", "gate", "order", "check"]

# Plain rows are validated in one call, which is far quicker than building each model in Python.
Row = dict[str, Any]


def assemble(
    classification: Classification, grouping: Grouping, ordering: Ordering, pull_request: PullRequest | None = None
) -> Plan:
    ids = [f"g{number}" for number in range(1, len(ordering.groups) + 1)]
    actions = {
        hunk.id: _action(hunk, group.effort)
        for group, hunks in zip(ordering.groups, ordering.hunks, strict=True)
        for hunk in hunks
    }
    change = classification.change
    return Plan.model_validate(
        {
            "source": {
                "base": change.comparison.base,
                "head": change.comparison.head,
                "target": change.comparison.target,
                "description": change.comparison.description,
                "paths": change.paths,
                "left_out_files": change.left_out_files,
                "left_out_lines": change.left_out_lines,
                "pull_request": pull_request,
                "commits": [commit._asdict() for commit in change.history.commits],
                "commit_count": change.history.count,
            },
            "generator": {
                "version": __version__,
                "stages": STAGES,
                "backend": grouping.backend,
                "model": grouping.model,
                "cache": grouping.cache,
                "degraded": grouping.degraded,
                "usage": grouping.usage,
                "cut_short": change.cut_short + classification.cut_short,
            },
            "files": _files(classification),
            "hunks": _hunks(classification, actions),
            "classes": (_class(shape, actions) for shape in classification.classes.values()),
            "groups": [
                {"id": name, **group._asdict(), **facts._asdict()}
                for name, group, facts in zip(ids, ordering.groups, ordering.facts, strict=True)
            ],
            "dependencies": [
                {"group": ids[link.user], "after": ids[link.definer], "symbols": link.symbols}
                for link in ordering.links
            ],
            "cycles": [[ids[position] for position in cycle] for cycle in ordering.cycles],
            "reading_plan": _steps(ids, ordering, actions),
            "notices": classification.notices,
            "packages": classification.packages,
            "audit": _audit(classification, grouping, actions),
        }
    )


def _action(hunk: Hunk, effort: Effort) -> Action:
    """A tier can ask for more reading than the evidence does, never for less."""
    if isinstance(hunk.proof, Generated):
        return "fold"
    return "skip" if hunk.proof and effort == "skim" else "read"


def _exact_path(version: Version) -> str | None:
    return None if version.path.encode() == version.raw_path else base64.b64encode(version.raw_path).decode()


def _files(classification: Classification) -> Iterator[Row]:
    for file, policy in zip(classification.change.files.values(), classification.policies.values(), strict=True):
        renamed = file.status == "renamed"
        yield {
            "path": file.path,
            "old_path": file.old.path if renamed else None,
            "path_base64": _exact_path(file.new),
            "old_path_base64": _exact_path(file.old) if renamed else None,
            "status": file.status,
            "rename_similarity": file.rename_similarity,
            "generated": policy.generated is not None,
            "binary": file.binary,
            "role": policy.role,
        }


def _hunks(classification: Classification, actions: dict[str, Action]) -> Iterator[Row]:
    class_of = {hunk.id: shape.id for shape in classification.classes.values() for hunk in shape.hunks}
    for hunk in classification.hunks:
        old_start, old_stop, new_start, new_stop = hunk.span
        action = actions[hunk.id]
        deferred = action != "read"
        row = {
            "id": hunk.id,
            "kind": hunk.kind,
            "path": hunk.path,
            "old_start": old_start + (old_stop > old_start),
            "old_count": old_stop - old_start,
            "new_start": new_start + (new_stop > new_start),
            "new_count": new_stop - new_start,
            "scope": hunk.scope or None,
            "prose": hunk.prose,
            "note": hunk.note,
            "digest": hunk.digest,
            "class_id": class_of[hunk.id],
            "action": action,
            "listed": hunk.listed,
            "why": hunk.why if deferred else None,
            "shown_by": hunk.shown_by if deferred else (),
            "moved_with": hunk.moved_with,
        }
        # A model keeps a set of the fields that it was given, and at 19 of them that set triples in size.
        if deferred and hunk.proof:
            row["proof"] = summarise(hunk.proof)
        if classification.policies[hunk.path].drawn_open:
            row["drawn_open"] = True
        if hunk.successor:
            row["successor"] = hunk.successor
        if hunk.original and (deferred or not hunk.proof):
            row["original"] = _original(hunk.original)
        yield row


def _original(original: Original) -> Row:
    side, version, first, stop, _ = original
    return {"side": SIDE_NAMES[side], "path": version.path, "start": first + 1, "count": stop - first}


def _class(shape: ShapeClass, actions: dict[str, Action]) -> Row:
    exemplar = shape.exemplar or next((hunk for hunk in shape.hunks if actions[hunk.id] == "read"), None)
    return {
        "id": shape.id,
        "kind": shape.kind,
        "hunk_ids": [hunk.id for hunk in shape.hunks],
        "exemplar": exemplar.id if exemplar else None,
        "summary": shape.summary or None,
        "reason": shape.reason,
    }


def _steps(ids: list[str], ordering: Ordering, actions: dict[str, Action]) -> Iterator[Row]:
    for name, group, hunks in zip(ids, ordering.groups, ordering.hunks, strict=True):
        reading: StepAction = "read" if group.effort == "close" else "exemplars"
        hunk_ids: dict[Action, list[str]] = {"read": [], "skip": [], "fold": []}
        for hunk in hunks:
            hunk_ids[actions[hunk.id]].append(hunk.id)
        for action, found in hunk_ids.items():
            if found:
                yield {"group": name, "action": reading if action == "read" else action, "hunk_ids": found}


def _audit(classification: Classification, grouping: Grouping, actions: dict[str, Action]) -> Row:
    hunks = Counter(actions.values())
    lines = {"read": 0, "skip": 0, "fold": 0}
    listed = prose = 0
    for hunk in classification.hunks:
        action, size = actions[hunk.id], hunk.span.size
        lines[action] += size
        listed += size if hunk.listed else 0
        prose += size if hunk.prose and action == "read" else 0
    return {
        "coverage": grouping.coverage,
        "missing": grouping.missing,
        "duplicated": grouping.duplicated,
        "hallucinated": grouping.hallucinated,
        "read_hunks": hunks["read"],
        "skipped_hunks": hunks["skip"],
        "folded_hunks": hunks["fold"],
        "read_lines": lines["read"],
        "skipped_lines": lines["skip"],
        "folded_lines": lines["fold"],
        "listed_lines": listed,
        "failed_proofs": classification.failed_proofs,
        "prose_lines": prose,
    }
