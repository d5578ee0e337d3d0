"""Check that a site is one place, and that its exemplars may vouch for it."""

from collections.abc import Iterator

from differential.model.proof import (
    Repeat,
    Site,
)
from differential.model.vouching import may_vouch
from differential.verify.edits import edit_fault
from differential.verify.moves import move_faults
from differential.verify.replay import Replay


def site_faults(replay: Replay, site: Site) -> Iterator[str]:
    """Its two sides are one place: in one of git's hunks, or at the two ends of a move."""
    if site.move:
        yield from move_faults(replay, site.move)
        if (site.old_file, site.new_file) != (site.move.old_file, site.move.new_file):
            yield "it is not in the move that it names"
    elif site.old_file != site.new_file or not all(map(replay.files[site.new_file].has_span, site.spans)):
        yield "its old and new lines are not at one place"


def repeat_faults(replay: Replay, proof: Repeat) -> Iterator[str]:
    yield from site_faults(replay, proof.site)
    yield from filter(None, (replay.answer(edit_fault, site) for site in (proof.site, *proof.exemplars)))
    shown = {(edit.rewrite, edit.context) for site in proof.exemplars for edit in site.edits if edit.context}
    if not proof.site.edits or not shown.issuperset((edit.rewrite, edit.context) for edit in proof.site.edits):
        yield "no exemplar makes one of its edits in the same context"
    [own, *_] = replay.provenances(proof.site.start)
    for site in proof.exemplars:
        if not all(map(replay.is_read, site.lines)):
            yield "its exemplar is not read"
        if not may_vouch(replay.provenances(site.start)[0], own):
            yield "its exemplar may not vouch for it"
