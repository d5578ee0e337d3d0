"""Bucket the hunks into classes. What is read in one declaration is one class, so that no backend can scatter it."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from differential.classify.hunks import ClaimedHunk
from differential.classify.ledger import ClassDraft
from differential.classify.reach import is_drawn, is_new_work
from differential.model.change import NEW
from differential.model.classification import FilePolicy
from differential.model.kinds import CONTEXT, Hold
from differential.model.plan import Hunk, ShapeClass
from differential.similarity.tiers import sharing_a_key

_HELD: dict[Hold | None, str] = {
    None: "Nothing else in the change proves that it can be skipped.",
    "rewritten": "Its file was renamed and rewritten at once, so all of it is read.",
    "always_close": "An always_close rule names its file.",
    "rules": "It changes the rules by which plans are made.",
}


def classes_of(claimed: Sequence[ClaimedHunk], policies: Mapping[str, FilePolicy]) -> dict[str, ShapeClass]:
    classes: dict[str, ShapeClass] = {}
    for positions in sharing_a_key(_keys(claimed)):
        members = [claimed[at] for at in positions]
        hunks, draft = tuple(hunk for hunk, _ in members), _draft(members, policies)
        name = f"C{len(classes)}"
        exemplar = max((h for h in hunks if not h.evidence), key=lambda hunk: bool(hunk.span.on(NEW)), default=None)
        shape = ShapeClass(**vars(draft))
        classes[name] = replace(
            shape, id=name, hunks=hunks, exemplar=exemplar.id if exemplar else None, summary=draft.summary or None
        )
    return classes


def _keys(claimed: Sequence[ClaimedHunk]) -> Iterator[list[Hashable]]:
    """Hunks that share a key are one class."""
    with_work = {
        (hunk.path, hunk.scope)
        for hunk, claim in claimed
        if hunk.scope and not hunk.evidence and (is_new_work(claim) or not (claim and claim.draft))
    }
    hosts = _hosts(claimed)
    above: Hunk | None = None  # The last hunk of new work.
    for hunk, claim in claimed:
        draft, place = claim.draft if claim else None, (hunk.path, hunk.scope)
        if hunk.id in hosts and place not in with_work:
            yield [hosts[hunk.id]]
            continue
        if hunk.evidence or hunk.listed or not hunk.span.size or not (is_new_work(claim) or place in with_work):
            yield [draft] if draft else []
            continue
        keys: list[Hashable] = [hunk.id]
        if hunk.scope:
            keys.append(place)
        if draft and draft.kind == "unique":
            keys.append(draft)
        if hunk.successor:
            keys.append(hunk.successor)
        if above and _are_read_together(above, hunk):
            keys.append(above.id)
        above = hunk
        yield keys


def _are_read_together(above: Hunk, below: Hunk) -> bool:
    """Outside a declaration, and for a comment, what is on the screen together is."""
    is_near = above.path == below.path and below.span.new_start - above.span.new_stop <= 2 * CONTEXT
    return is_near and (not (above.scope and below.scope) or above.prose != below.prose)


def _hosts(claimed: Sequence[ClaimedHunk]) -> dict[str, str]:
    """For the edge of a move or a removal, the new work whose context it shares. Apart, both would draw that."""
    drawn = [(hunk, claim) for hunk, claim in claimed if hunk.span.size and is_drawn(claim)]
    hosts = {}
    for pair in pairwise(drawn):
        (above, _), (below, _) = pair
        gap = max(below.span.old_start - above.span.old_stop, below.span.new_start - above.span.new_stop)
        if above.path == below.path and gap <= 2 * CONTEXT:
            for (edge, claim), (host, work) in (pair, pair[::-1]):
                if claim and claim.draft and claim.draft.kind in ("move", "removal") and is_new_work(work):
                    hosts[edge.id] = host.id
    return hosts


def _draft(members: Sequence[ClaimedHunk], policies: Mapping[str, FilePolicy]) -> ClassDraft:
    drafts = [claim.draft for _, claim in members if claim and claim.draft]
    if len(drafts) == len(members) and all(draft is drafts[0] for draft in drafts):
        return drafts[0]
    # New work keeps the words of an odd one out or a copy that is part of it.
    if notable := [draft for draft in drafts if draft.hold] or [draft for draft in drafts if draft.is_copy]:
        return notable[0]
    first = members[0].hunk
    hold = policies[first.path].hold
    return ClassDraft(
        "unique", "", _HELD[hold] if first.span.size or hold else "A change without text is always read.", hold
    )
