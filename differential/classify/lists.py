"""Lists: imports, one-line edits to prose, and look-alikes. Every line is shown, without its context."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, groupby
from operator import attrgetter

from differential.classify.families import FEWEST_ALIKE, Likeness, families, likenesses, needs_same_edit, rewrites_of
from differential.classify.ledger import (
    Claim,
    ClaimedSpan,
    ClassDraft,
    Ledger,
    claim_lines,
    is_drawn,
    is_new_work,
    parts_of,
    scope_of,
)
from differential.model.change import NEW, OLD, Span
from differential.model.edit import Fact, Rewrite, summary_of
from differential.model.kinds import CONTEXT, FEWEST_EXPLAINED, LONGEST_LISTED
from differential.model.proof import Repeat, Site
from differential.model.tokens import split

# Rows. This near to new work in its declaration, a site is on the same screen, and is read with it.
SAME_SCREEN = 12

_REASONS = {
    "import": "An import needs no context.",
    "prose": "Each changes one line of prose.",
    "alike": "Short edits of one family. Side by side, one that differs stands out.",
}


def claim_lists(ledger: Ledger) -> None:
    # Where a sweep stops short of a site, the lines round that site are the point.
    swept = {edit.rewrite for proof in _repeats(ledger) for edit in proof.site.edits if edit.form == "lines"}
    causes = _causes(ledger)
    candidates = [
        site
        for site in ledger.sites
        if site.subject
        and ledger.site_is_free(site)
        and (site.file not in causes or causes[site.file].isdisjoint(site.extent.on(NEW)))
        and not ledger.site_is_pinned(site)
        and (site.subject in ("import", "prose") or not any(edit.rewrite in swept for edit in site.edits))
    ]
    candidates = _apart_from_new_work(ledger, _without_unbound(ledger, candidates))
    alike = [site for site in candidates if site.subject != "import"]
    sharing, is_in = likenesses(ledger, alike), {id(site) for site in candidates}
    while True:  # A site with no family is new work, which may take its neighbours out of theirs.
        among = {at for at, site in enumerate(alike) if id(site) in is_in}
        found = {likeness: [alike[at] for at in members] for likeness, members in families(sharing, among)}
        lists = _lists(ledger, candidates, found.values())
        placed = [site for sites in lists for site in sites]
        left_out = is_in - set(map(id, placed))
        touched = {site.file for site in candidates if id(site) in left_out}
        kept = _apart_from_new_work(ledger, (site for site in placed if site.file in touched))
        is_in = {id(site) for site in (*kept, *(site for site in placed if site.file not in touched))}
        if len(is_in) == len(placed):
            break
        candidates = [site for site in candidates if id(site) in is_in]
    named = {draft: sites for draft, sites in zip(_drafts(found), lists, strict=True) if sites}
    for draft, sites in _one_list_a_declaration(ledger, named).items():
        _claim(ledger, draft, sites)


def _without_unbound(ledger: Ledger, sites: Sequence[Site]) -> Iterator[Site]:
    """A name that most sites of an edit have imported or declared is no built-in, so a site without it is wrong."""
    edits = (edit for site in ledger.sites for edit in site.edits if edit.context)
    times = Counter((edit.rewrite, edit.fact(Fact.UNBOUND)) for edit in edits)
    for site in sites:
        known = (edit for edit in site.edits if edit.context)
        if all(times[edit.rewrite, edit.fact(Fact.UNBOUND)] >= times[edit.rewrite, None] for edit in known):
            yield site


def _causes(ledger: Ledger) -> dict[str, set[int]]:
    """By file, the lines of each new field, and each signature with a parameter more or less, that many sites name.

    It is why those changed, so it is read with its context, and not as one more of them.
    """
    changed = [
        (file, each, each.name.rpartition(".")[2].encode())
        for file, found in ledger.analyses.items()
        for each in found.outline
        if len(each.added_parameters) != len(each.removed_parameters) or (each.change == "added" and each.is_field)
    ]
    names = {name for _, _, name in changed}
    sites = (site for site in ledger.sites if names and site.subject)
    uses: Counter[bytes] = Counter()
    for file, found in groupby(sites, attrgetter("file")):
        tokens = ledger.tokens(NEW, file)
        lines = (tokens.get(line, b"") for site in found for line in site.extent.on(NEW))
        uses.update(chain.from_iterable(map(names.intersection, map(split, lines))))
    uses.subtract(name for _, _, name in changed)
    causes: dict[str, set[int]] = defaultdict(set)
    for file, each, name in changed:
        if uses[name] >= FEWEST_EXPLAINED:
            causes[file].update(range(each.line, max(each.line + 1, each.signature_stop)))
    return causes


def _repeats(ledger: Ledger) -> set[Repeat]:
    claims = set[Claim | None]().union(*(side.values() for sides in ledger.claims.values() for side in sides))
    return {claim.proof for claim in claims if claim and isinstance(claim.proof, Repeat)}


def _apart_from_new_work(ledger: Ledger, sites: Iterable[Site]) -> list[Site]:
    """Those that are not in the context of lines that are drawn anyway, nor near new work in their declaration."""
    by_file: dict[str, dict[Claim, Site]] = defaultdict(dict)
    for site in sites:
        by_file[site.file][Claim(None, listed=True)] = site
    kept: list[Site] = []
    for file, trial in by_file.items():
        sides = [claims.copy() for claims in ledger.claims[file]]
        for claim, site in trial.items():
            claim_lines(sides, site, claim)
        staying = _staying(ledger, file, parts_of(ledger.files[file].spans, sides), set(trial))
        kept += (site for claim, site in trial.items() if claim in staying)
    return kept


def _staying(ledger: Ledger, file: str, parts: list[ClaimedSpan], listed: set[Claim]) -> set[Claim]:
    """A part that leaves the list is drawn, and so may draw its neighbours in turn."""
    waiting = [part for part in parts if part.claim in listed]
    starts, stops = [part.first_row for part in waiting], [part.stop_row for part in waiting]
    of_claim: dict[Claim | None, list[ClaimedSpan]] = defaultdict(list)
    for part in waiting:
        of_claim[part.claim].append(part)
    drawn = [part for part in parts if is_drawn(part.claim) and not _is_blank(ledger, file, part.span)]
    while drawn and listed:
        busy = {
            scope_of(ledger, file, part.span) for part in drawn if part.claim in of_claim or is_new_work(part.claim)
        }
        busy.discard("")
        reach, leaving = SAME_SCREEN if busy else CONTEXT, []
        for _, _, first, stop in drawn:
            for span, claim, start, end in waiting[
                bisect_right(stops, first - reach) : bisect_left(starts, stop + reach)
            ]:
                if claim in listed and (
                    max(first - end, start - stop) < CONTEXT or scope_of(ledger, file, span) in busy
                ):
                    listed.remove(claim)
                    leaving += of_claim[claim]
        drawn = leaving
    return listed


def _is_blank(ledger: Ledger, file: str, span: Span) -> bool:
    old, new = ledger.analyses[file].versions
    return not (any(map(new.tokens.get, span.on(NEW))) or any(map(old.tokens.get, span.on(OLD))))


def _lists(ledger: Ledger, sites: Sequence[Site], found: Iterable[list[Site]]) -> list[list[Site]]:
    """The imports, each family with the sites that join it, and the prose."""
    imports, joined = [site for site in sites if site.subject == "import"], list(map(list, found))
    homes = {_git_hunk(ledger, site): members for members in joined for site in members if site.subject != "prose"}
    placed = set(map(id, chain(imports, *joined)))
    prose = []
    for site in (site for site in sites if id(site) not in placed):
        # A short replacement is one edit to its reader, however many sites it has. Entries have no order to show.
        _, span = place = _git_hunk(ledger, site)
        is_part = site.subject == "entry" or all(0 < len(span.on(s)) <= LONGEST_LISTED for s in (OLD, NEW))
        if place in homes and is_part and not needs_same_edit(ledger, site):
            homes[place].append(site)
        elif site.subject == "prose" and all(len(each.numbers) == 1 for each in site.lines):
            prose.append(site)
    return [imports, *joined, prose]


def _drafts(found: Mapping[Likeness, list[Site]]) -> Iterator[ClassDraft]:
    """One for each of `_lists`."""
    yield ClassDraft("list", "Imports", _REASONS["import"], is_imports=True)
    for likeness, members in found.items():
        rewrites = () if likeness.summary else Counter(map(rewrites_of, members)).most_common(1)[0][0]
        yield ClassDraft("list", likeness.summary or summary_of(rewrites), _REASONS["alike"], rewrites=rewrites)
    yield ClassDraft("list", "One-line edits to prose", _REASONS["prose"])


def _git_hunk(ledger: Ledger, site: Site) -> tuple[str, Span]:
    spans, own = ledger.files[site.file].spans, site.spans[0]
    at = bisect_right(spans, own.old_start + own.new_start, key=lambda span: span.old_start + span.new_start)
    return site.file, spans[at - 1]


def _one_list_a_declaration(ledger: Ledger, lists: dict[ClassDraft, list[Site]]) -> dict[ClassDraft, list[Site]]:
    """Families that share a declaration become one list, named after the largest in the most important code."""
    ranks = {draft: max(ledger.provenance_of(site.start).rank for site in lists[draft]) for draft in lists}
    order = sorted(lists, key=lambda draft: (-ranks[draft], -len(lists[draft])))
    homes: dict[tuple[str, str], ClassDraft] = {}
    moved: dict[ClassDraft, list[Site]] = defaultdict(list)
    for draft in order:
        places = [(site.file, scope_of(ledger, site.file, site.spans[0])) for site in lists[draft]]
        staying = [site for site, place in zip(lists[draft], places, strict=True) if not (place[1] and place in homes)]
        host = draft
        if draft.reason == _REASONS["alike"] and len(staying) < FEWEST_ALIKE:
            host = next(homes[place] for place in places if place[1] and place in homes)
        for site, place in zip(lists[draft], places, strict=True):
            moved[homes.setdefault(place, host) if place[1] else host].append(site)
    return moved


def _claim(ledger: Ledger, draft: ClassDraft, sites: Sequence[Site]) -> None:
    order, runs = _order(sites), _runs(sites)
    if draft.reason == _REASONS["alike"] and len(runs) < FEWEST_ALIKE:  # Joined, they would not look like a family.
        runs = [[site] for run in runs for site in run]
    for run in runs:
        position = 0 if run[0].subject == "import" else order[rewrites_of(run[0])]
        claim = Claim(draft, listed=True, is_prose=all(site.subject == "prose" for site in run), order=position)
        for site in run:
            claim_lines(ledger.claims[site.file], site, claim)


def _runs(sites: Sequence[Site]) -> list[list[Site]]:
    """Those that adjoin are one hunk, while that is short. An entry that comes is no pair with one that goes."""
    runs: list[list[Site]] = []
    last, span = None, Span(0, 0, 0, 0)
    for site in sorted(sites, key=lambda site: (site.file, site.spans)):
        own = site.extent
        kind = site.file, site.subject in ("entry", "type") and _sides(site)
        adjoins = kind == last and (span.old_stop, span.new_stop) == (own.old_start, own.new_start)
        last, span = kind, Span(span.old_start, own.old_stop, span.new_start, own.new_stop)
        if adjoins and (site.subject == "import" or max(len(span.on(side)) for side in (OLD, NEW)) <= LONGEST_LISTED):
            runs[-1].append(site)
        else:
            span = own
            runs.append([site])
    return runs


def _sides(site: Site) -> tuple[bool, bool]:
    old_start, old_stop, new_start, new_stop = site.extent
    return old_start < old_stop, new_start < new_stop


def _order(sites: Sequence[Site]) -> dict[tuple[Rewrite, ...], int]:
    """Like beside like: what comes, goes or is replaced stands together, and in that the commonest edit is first."""
    edits = Counter((_sides(site), rewrites_of(site)) for site in sites).most_common()
    return {
        rewrites: at for at, ((_, rewrites), _) in enumerate(sorted(edits, key=lambda each: each[0][0], reverse=True))
    }
