"""A checked plan, with the hunks that were partly seen cut into parts. Classes and groups stay as they are."""

from collections.abc import Iterable, Mapping, Sequence

from differential.model.change import Texts, original_key
from differential.model.plan import Hunk, Original, Plan
from differential.review.interdiff import Part
from differential.similarity.hashing import canonical_hash
from differential.text import split_lines


def split_hunks(plan: Plan, parts: Mapping[str, Sequence[Part]], texts: Texts) -> tuple[Plan, dict[str, list[str]]]:
    """Also returns, by each hunk's id, the ids of what stands in its place."""
    ids: dict[str, list[str]] = {}
    number = 0
    for hunk in plan.hunks:
        size = len(parts[hunk.id]) if hunk.id in parts else 1
        ids[hunk.id] = [f"h{n}" for n in range(number, number + size)]
        number += size
    if not parts:
        return plan, ids

    def renamed(names: Iterable[str]) -> list[str]:
        return [new for name in names for new in ids[name]]

    hunks: list[Hunk] = []
    for hunk in plan.hunks:
        links = {"shown_by": renamed(hunk.shown_by), "moved_with": renamed(hunk.moved_with)}
        own_parts = _fields(hunk, parts[hunk.id], texts) if hunk.id in parts else [{}]
        named = zip(ids[hunk.id], own_parts, strict=True)
        hunks += (hunk.model_copy(update={"id": name, **links, **fields}) for name, fields in named)
    audit = {
        "read_hunks": plan.audit.read_hunks + len(hunks) - len(plan.hunks),
        "failed_proofs": renamed(plan.audit.failed_proofs),
    }
    classes = [
        shape.model_copy(
            update={"hunk_ids": renamed(shape.hunk_ids), "exemplar": shape.exemplar and ids[shape.exemplar][0]}
        )
        for shape in plan.classes
    ]
    steps = [step.model_copy(update={"hunk_ids": renamed(step.hunk_ids)}) for step in plan.reading_plan]
    update = {"hunks": hunks, "classes": classes, "reading_plan": steps, "audit": plan.audit.model_copy(update=audit)}
    return plan.model_copy(update=update), ids


def _fields(hunk: Hunk, parts: Sequence[Part], texts: Texts) -> list[dict[str, object]]:
    """What each part does not share with its hunk."""
    old, new = map(split_lines, texts[hunk.path])
    seen = split_lines(texts[original_key("seen", hunk.path)][0])
    note_at = next((part for part in parts if not part.seen), parts[0])
    fields: list[dict[str, object]] = []
    for part in parts:
        old_start, old_stop, new_start, new_stop = part.span
        lines = part.original or range(0)
        sides = old[old_start:old_stop], new[new_start:new_stop], seen[lines.start : lines.stop]
        original = Original(side="seen", path=hunk.path, start=lines.start + 1, count=len(lines)) if lines else None
        fields.append(
            {
                "old_start": old_start + (old_stop > old_start),
                "old_count": old_stop - old_start,
                "new_start": new_start + (new_stop > new_start),
                "new_count": new_stop - new_start,
                "original": original,
                "note": hunk.note if part is note_at else None,
                "digest": canonical_hash((hunk.path, hunk.scope, *map(b"".join, sides))),
            }
        )
    return fields
