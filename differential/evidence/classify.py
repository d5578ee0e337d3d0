"""Classify: find the evidence for each changed line, strongest first, and bucket the hunks into shape classes."""

from bisect import bisect_right
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

from differential.edits.sites import FileFacts, Site, study
from differential.evidence.hunks import Piece, cut_hunks
from differential.evidence.ledger import NEW, OLD, Claim, Ledger, Lines, Shape, lines_of
from differential.evidence.moves import claim_moved_declarations
from differential.evidence.odd import claim_odd_ones
from differential.evidence.runs import claim_copies, claim_moved_statements
from differential.evidence.sweeps import claim_both_ends, claim_format, claim_repeats, summary_of, taken_apart
from differential.evidence.triage import not_worth_studying
from differential.model.change import Change, Rules
from differential.model.classes import Classification, Hold, Hunk, ShapeClass
from differential.model.plan import Notice
from differential.notices.files import file_notices
from differential.notices.lines import line_notices
from differential.notices.missed import Search, missed_sites
from differential.policy.files import policies_of
from differential.policy.roles import role_of
from differential.syntax.workers import map_weighted
from differential.text import count

_HELD: dict[Hold | None, str] = {
    None: "Nothing else in the change makes this edit at this kind of place.",
    "rewritten": "Its file was renamed and rewritten at once, so all of it is read.",
    "always_close": "An always_close rule names its file.",
    "rules": "It changes the rules by which plans are made.",
}


def classify(change: Change, rules: Rules, search: Search) -> Classification:
    policies = policies_of(change, rules)
    roles = tuple(role_of(file.path) for file in change.files)

    def study_file(index: int) -> FileFacts:
        return study(index, change.files[index], roles[index], find_sites=not policies[index].hold)

    texts = {index: file for index, file in enumerate(change.files) if file.spans and not policies[index].generated}
    left_out = not_worth_studying(texts)
    sizes = {index: len(file.old.data) + len(file.new.data) for index, file in texts.items() if index not in left_out}
    ledger = Ledger(change, policies, roles, map_weighted(study_file, sizes))

    sites = _without_overlaps(ledger, claim_moved_declarations(ledger))
    edited = [site for site in sites if site.edits]
    # The search is git's work, so it goes on beside the rest.
    with ThreadPoolExecutor(1) as searcher:
        missed = searcher.submit(missed_sites, ledger, edited, search)
        odd = _claim_all(ledger, sites, edited)
        pieces = cut_hunks(ledger)
        hunks = _linked(ledger, pieces)
        notices = [*odd, *missed.result(), *file_notices(change, policies, rules), *line_notices(ledger)]
    cut_short = (
        f"The change is very large, so {count(len(left_out), 'file')} in which little recurs got no search for repeats."
    )
    classes = _classes(ledger, pieces, hunks)
    return Classification(change, policies, roles, hunks, classes, tuple(notices), (cut_short,) if left_out else ())


def _claim_all(ledger: Ledger, sites: list[Site], edited: list[Site]) -> list[Notice]:
    """Returns the notices of the odd ones out."""
    claim_format(ledger, (site for site in sites if not site.edits))
    odd, families = claim_odd_ones(ledger, edited)
    sites = taken_apart(ledger, list(filter(ledger.site_is_free, edited)) if odd else edited)
    claim_format(ledger, (site for site in sites if not site.edits))
    claim_repeats(ledger, [site for site in sites if site.edits], families)
    claim_moved_statements(ledger)
    claim_copies(ledger, NEW)
    claim_copies(ledger, OLD)
    _link_edits_in_moves(ledger, edited)
    _absorb_blank_lines(ledger)
    return odd


def _without_overlaps(ledger: Ledger, in_moves: list[Site]) -> list[Site]:
    """Those sites and the files' own. One of which a move took any line is no site: the rest of its lines are read."""
    kept = []
    taken: set[tuple[int, int, int]] = set()
    touched = {file for file, sides in ledger.claims.items() if any(sides[OLD].values()) or any(sides[NEW].values())}
    touched |= {file for site in in_moves for file in (site.old_file, site.new_file)}
    for site in [*in_moves, *(site for facts in ledger.facts.values() for site in facts.sites)]:
        if site.new_file in touched:
            lines = {(part.side, part.file, line) for part in lines_of(site) for line in range(part.first, part.stop)}
            if not (taken.isdisjoint(lines) and ledger.site_is_free(site)):
                continue
            taken |= lines
        kept.append(site)
    return kept


def _link_edits_in_moves(ledger: Ledger, sites: list[Site]) -> None:
    """The two halves of an edit in a moved declaration stand far apart, and are read as one."""
    for site in sites:
        ends = list(lines_of(site)) if site.moved else []
        if len(ends) == 2 and ledger.site_is_free(site) and not any(map(ledger.is_copied, ends)):
            summary = f"Edit {site.moved} as it moves: {summary_of(site.edits)}"
            shape = Shape("unique", summary, "It is an edit inside a moved declaration.")
            claim_both_ends(ledger, site, Claim(shape), Claim(shape))


def _absorb_blank_lines(ledger: Ledger) -> None:
    """Blank lines that are left between claims go with the claim beside them, rather than stand as hunks."""
    for file in ledger.open_files:
        for side in (OLD, NEW):
            rows, claims = ledger.rows(side, file), ledger.claims[file][side]
            for lines, claim in list(ledger.runs(side, file)) if b"" in rows.values() else ():
                neighbour = claims.get(lines.first - 1) or claims.get(lines.stop)
                if neighbour and not claim and not any(rows[line] for line in range(lines.first, lines.stop)):
                    ledger.claim(lines, neighbour)


def _linked(ledger: Ledger, pieces: list[Piece]) -> tuple[Hunk, ...]:
    """The hunks, each with its evidence."""
    starts: dict[tuple[int, int], list[tuple[int, int]]] = defaultdict(list)
    for number, (hunk, claim) in enumerate(pieces):
        for side in () if claim and claim.why else (OLD, NEW):
            if ledger.copied.get((side, hunk.file)) and hunk.span[2 * side + 1] > hunk.span[2 * side]:
                starts[side, hunk.file].append((hunk.span[2 * side], number))

    def ids(source: Claim | Lines) -> list[str]:
        if isinstance(source, Claim):
            return [f"h{number}" for number in source.hunks]
        known = starts[source.side, source.file]
        first, last = (bisect_right(known, (line, len(pieces))) for line in (source.first, source.stop - 1))
        return [f"h{number}" for _, number in known[first - 1 : last]]

    hunks = []
    for hunk, claim in pieces:
        if claim and (claim.why or hunk.file in ledger.facts):
            shown_by = tuple([name for source in claim.shown_by for name in ids(source)])
            moved_with = tuple(ids(claim.moved_with)) if claim.moved_with else ()
            hunk = hunk._replace(why=claim.why, shown_by=shown_by, moved_with=moved_with, site=claim.hunks[0])
        hunks.append(hunk)
    return tuple(hunks)


def _classes(ledger: Ledger, pieces: list[Piece], hunks: tuple[Hunk, ...]) -> dict[str, ShapeClass]:
    members: dict[Shape | str, list[Hunk]] = defaultdict(list)
    for hunk, (_, claim) in zip(hunks, pieces, strict=True):
        members[claim.shape if claim and claim.shape else hunk.id].append(hunk)
    classes: dict[str, ShapeClass] = {}
    for shape, inside in members.items():
        name, first = f"C{len(classes)}", inside[0]
        if isinstance(shape, Shape):
            read = [hunk for hunk in inside if not hunk.why]
            exemplar = max(read, key=lambda hunk: hunk.span.new_stop > hunk.span.new_start, default=None)
            classes[name] = ShapeClass(
                name, shape.kind, tuple(inside), exemplar, shape.summary, shape.reason, shape.hold, shape.family
            )
        else:
            hold = ledger.policies[first.file].hold
            classes[name] = ShapeClass(name, "unique", (first,), first, "", _why_read(first, hold), hold)
    return classes


def _why_read(hunk: Hunk, hold: Hold | None) -> str:
    if hunk.moved_with:
        return "These lines moved here. They are statements, or their scope changed, so the landing is read."
    return "A change without text is always read." if hunk.kind != "text" and not hold else _HELD[hold]
