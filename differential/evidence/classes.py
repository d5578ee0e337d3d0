"""Bucket the hunks into shape classes."""

from collections import defaultdict
from collections.abc import Sequence

from differential.evidence.hunks import ClaimedHunk
from differential.evidence.ledger import ClassDraft
from differential.model.change import NEW
from differential.model.classes import FilePolicy, Hold, Hunk, ShapeClass

_HELD: dict[Hold | None, str] = {
    None: "Nothing else in the change makes this edit in the same context.",
    "rewritten": "Its file was renamed and rewritten at once, so all of it is read.",
    "always_close": "An always_close rule names its file.",
    "rules": "It changes the rules by which plans are made.",
}


def classes_of(claimed: Sequence[ClaimedHunk], policies: Sequence[FilePolicy]) -> dict[str, ShapeClass]:
    members: dict[ClassDraft | str, list[Hunk]] = defaultdict(list)
    for hunk, claim in claimed:
        members[claim.draft if claim and claim.draft else hunk.id].append(hunk)
    classes: dict[str, ShapeClass] = {}
    for draft, hunks in members.items():
        if not isinstance(draft, ClassDraft):
            hold = policies[hunks[0].file].hold
            draft = ClassDraft("unique", "", _why_read(hunks[0], hold), hold)
        name = f"C{len(classes)}"
        exemplar = max((h for h in hunks if not h.proof), key=lambda hunk: bool(hunk.span.on(NEW)), default=None)
        classes[name] = ShapeClass(
            name,
            draft.kind,
            tuple(hunks),
            exemplar,
            draft.summary,
            draft.reason,
            draft.hold,
            draft.family,
            draft.rewrites,
        )
    return classes


def _why_read(hunk: Hunk, hold: Hold | None) -> str:
    if hunk.moved_with:
        return "It is an edge of some moved lines, and shows where they stand."
    return "A change without text is always read." if hunk.kind != "text" and not hold else _HELD[hold]
