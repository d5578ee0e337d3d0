"""Keep the exemplar that the user has read, when a push adds a site that the classifier would show instead."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace

from differential.model.classification import Classification, HunkFinder
from differential.model.plan import Hunk, ShapeClass
from differential.model.proof import Copy, Repeat, Site, may_vouch


def keep_exemplars(classification: Classification, read: Collection[str]) -> Classification:
    """The sites of a sweep make the same edits, so one that was read can stand for a new one, which is skipped."""
    if not read:
        return classification
    # A copy repeats its original's very lines, not only its edits.
    copied = {name for hunk in classification.hunks if isinstance(hunk.evidence, Copy) for name in hunk.shown_by}
    successors: dict[Site, Site] = {}
    proofs: dict[str, Repeat | None] = {}
    for shape in classification.classes.values():
        shown = [hunk for hunk in shape.hunks if not hunk.evidence] if shape.kind == "sweep" and not shape.hold else []
        is_free = not any(hunk.id in copied for hunk in shown)
        if is_free and not all(hunk.id in read for hunk in shown) and (found := _read_site(shape, read)):
            proof, hunks = found
            [exemplar] = proof.exemplars
            successors[exemplar] = proof.site
            proofs |= dict.fromkeys((hunk.id for hunk in shown), Repeat(exemplar, (proof.site,)))
            proofs |= dict.fromkeys(hunk.id for hunk in hunks)
    if not successors:
        return classification

    finder = HunkFinder(classification.hunks)

    def recast(hunk: Hunk) -> Hunk:
        proof = proofs.get(hunk.id, hunk.evidence)
        if isinstance(proof, Repeat) and any(site in successors for site in proof.exemplars):
            proof = Repeat(proof.site, tuple(successors.get(site, site) for site in proof.exemplars))
        return (
            hunk
            if proof is hunk.evidence
            else replace(hunk, evidence=proof, shown_by=finder.shown_by(proof) if proof else ())
        )

    return classification.with_hunks(map(recast, classification.hunks))


def _read_site(shape: ShapeClass, read: Collection[str]) -> tuple[Repeat, list[Hunk]] | None:
    """One that was read whole. It has no more hunks than the exemplar, so no `shown_by` grows."""
    sites: dict[Repeat, list[Hunk]] = defaultdict(list)
    for hunk in shape.hunks:
        if isinstance(hunk.evidence, Repeat):
            sites[hunk.evidence].append(hunk)
    for proof, hunks in sites.items():
        exemplar = proof.exemplars[0]
        is_fit = len(hunks) <= len(exemplar.spans) and may_vouch(proof.site.provenance, exemplar.provenance)
        if is_fit and all(hunk.id in read for hunk in hunks):
            return proof, hunks
    return None
