"""Lists: imports, one-line edits to prose, and look-alikes. Every line is shown, without its context."""

import heapq
from bisect import bisect_right
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple
from itertools import pairwise

from differential.evidence.families import SKETCHED_WORDS, subwords
from differential.evidence.ledger import Claim, ClassDraft, Ledger
from differential.evidence.parts import Part, parts_of, scope_of
from differential.evidence.reach import distances, is_drawn, is_new_work, release
from differential.model.change import NEW, OLD, Span
from differential.model.edit import Rewrite
from differential.model.plan import CONTEXT, LONGEST_LISTED
from differential.model.proof import Repeat, Site
from differential.model.tokens import JUMPS, OPERATORS, bare, distinctive_names, has_words, is_comment, is_distinctive, is_name, is_text, is_value, split
from differential.model.vouching import Rank
from differential.model.wording import spell, summary_of
from differential.similarity.minhash import cluster, sketch

FEWEST_ALIKE = 4  # Fewer are no family, and each keeps its context.
MOST_WORDS = 12  # Names and values that a site changes. With more it is a rewrite, and like nothing.

_VERSION = re.compile(rb"v?\d[\w.]*|[-^~.<>=]|alpha|beta|rc")
_REASONS = {
    "import": "Each stands among other imports, so its context would add nothing.",
    "prose": "Each changes one line of prose.",
    "alike": "Short edits of one family. Side by side, one that differs stands out.",
}


class Likeness(NamedTuple):
    """Something that sites can share."""

    key: Hashable
    summary: str = ""  # Empty where the commonest edit says it best.


def claim_lists(ledger: Ledger) -> None:
    # Where a sweep stops short of a site, the lines round that site are the point.
    swept = {edit.rewrite for proof in _repeats(ledger) for edit in proof.site.edits if edit.form == "lines"}
    candidates = [
        site
        for site in ledger.sites
        if site.subject
        and ledger.site_is_free(site)
        and not any(map(ledger.is_pinned, site.lines))
        and (site.subject in ("import", "prose") or not any(edit.rewrite in swept for edit in site.edits))
    ]
    candidates = _apart_from_new_work(ledger, candidates)
    while True:  # A site with no family is new work, which may take its neighbours out of theirs.
        lists = _lists(ledger, candidates)
        kept = _apart_from_new_work(ledger, [site for sites in lists.values() for site in sites])
        if len(kept) == sum(map(len, lists.values())):
            break
        candidates = kept
    for draft, sites in _one_list_a_declaration(ledger, lists).items():
        _claim(ledger, draft, sites)


def _repeats(ledger: Ledger) -> set[Repeat]:
    claims = {claim for sides in ledger.claims.values() for side in sides for claim in side.values() if claim}
    return {claim.proof for claim in claims if isinstance(claim.proof, Repeat)}


def _apart_from_new_work(ledger: Ledger, sites: Iterable[Site]) -> list[Site]:
    """Those that are not in the context of lines that are drawn anyway, nor in a declaration with new work."""
    by_file: dict[int, dict[Claim, Site]] = defaultdict(dict)
    for site in sites:
        by_file[site.new_file][Claim(None, listed=True)] = site
    kept: list[Site] = []
    for file, trial in by_file.items():
        for claim, site in trial.items():
            for lines in site.lines:
                ledger.claim(lines, claim)
        parts = parts_of(ledger, file)
        for part in parts:
            if part.claim in trial:
                release(ledger, file, part)
        staying = _staying(ledger, file, parts, set(trial))
        kept += (site for claim, site in trial.items() if claim in staying)
    return kept


def _staying(ledger: Ledger, file: int, parts: list[Part], listed: set[Claim]) -> set[Claim]:
    scopes = {part.span: scope_of(ledger, file, part.span) for part in parts if not (part.claim and part.claim.proof)}
    drawn = [part for part in parts if is_drawn(part.claim) and not _is_blank(ledger, file, part)]
    busy = {scopes[part.span] for part in drawn if is_new_work(part.claim)} - {""}
    waiting = [part for part in parts if part.claim in listed]
    while drawn and waiting:
        near = zip(waiting, distances(waiting, drawn), strict=True)
        drawn = [part for part, rows in near if min(rows) < CONTEXT or scopes[part.span] in busy]
        listed = listed - {part.claim for part in drawn}
        drawn = [part for part in waiting if part.claim not in listed]
        waiting = [part for part in waiting if part.claim in listed]
        busy = {scopes[part.span] for part in drawn} - {""}
    return listed


def _is_blank(ledger: Ledger, file: int, part: Part) -> bool:
    return not any(ledger.tokens(side, file)[line] for side in (OLD, NEW) for line in part.span.on(side))


def _lists(ledger: Ledger, sites: Sequence[Site]) -> dict[ClassDraft, list[Site]]:
    imports = [site for site in sites if site.subject == "import"]
    lists = {ClassDraft("list", "Imports", _REASONS["import"]): imports}
    lists |= _families(ledger, [site for site in sites if site.subject != "import"])
    placed = {id(site) for members in lists.values() for site in members}
    lists[ClassDraft("list", "One-line edits to prose", _REASONS["prose"])] = [
        site
        for site in sites
        if site.subject == "prose" and id(site) not in placed and all(len(each.numbers) == 1 for each in site.lines)
    ]
    homes = {_git_hunk(ledger, site): members for members in lists.values() for site in members if site.subject not in ("import", "prose")}
    placed = {id(site) for members in lists.values() for site in members}
    for site in sites:  # A short hunk of git's is one edit to its reader. Data has no logic to lose sight of.
        file, span = place = _git_hunk(ledger, site)
        is_short = max(len(span.on(OLD)), len(span.on(NEW))) <= LONGEST_LISTED and span.on(OLD) and span.on(NEW)
        if X(10) and id(site) not in placed and place in homes and (is_short or site.subject == "entry"):
            homes[place].append(site)
    return {draft: members for draft, members in lists.items() if members}


def _git_hunk(ledger: Ledger, site: Site) -> tuple[int, Span]:
    spans, own = ledger.files[site.new_file].spans, site.spans[0]
    at = bisect_right(spans, own.old_start + own.new_start, key=lambda span: span.old_start + span.new_start)
    return site.new_file, spans[at - 1]


def _families(ledger: Ledger, sites: Sequence[Site]) -> dict[ClassDraft, list[Site]]:
    """The likeness that most sites share goes first, and each site joins one family."""
    sharing: dict[Likeness, list[int]] = defaultdict(list)
    times = Counter(map(_repeat_key, sites))
    for at, site in enumerate(sites):
        for likeness in dict.fromkeys(_likenesses(ledger, site, times)):
            sharing[likeness].append(at)
    sharing |= _by_sketch(sites)
    queue = [
        (-len(found), at, likeness)
        for at, (likeness, found) in enumerate(sharing.items())
        if len(found) >= FEWEST_ALIKE
    ]
    heapq.heapify(queue)
    taken: set[int] = set()
    families = {}
    while queue:
        size, order, likeness = heapq.heappop(queue)
        free = [at for at in sharing[likeness] if at not in taken]
        if len(free) == -size:
            taken.update(free)
            members = [sites[at] for at in free]
            [(rewrites, _)] = Counter(_rewrites(site) for site in members).most_common(1)
            summary = likeness.summary or summary_of(rewrites)
            families[ClassDraft("list", summary, _REASONS["alike"], rewrites=() if likeness.summary else rewrites)] = (
                members
            )
        elif len(free) >= FEWEST_ALIKE:
            heapq.heappush(queue, (-len(free), order, likeness))
    return families


def _rewrites(site: Site) -> tuple[Rewrite, ...]:
    return tuple(dict.fromkeys(edit.rewrite for edit in site.edits))


def _likenesses(ledger: Ledger, site: Site, times: Counter[Hashable]) -> Iterator[Likeness]:
    rewrites = _rewrites(site)
    gone, come = ({token for rewrite in rewrites for token in rewrite[side]} for side in (OLD, NEW))
    changed = gone ^ come
    # An edit to logic is like another only if it is nearly the same.
    is_logic = not (OPERATORS.isdisjoint(changed) and JUMPS.isdisjoint(changed))
    if X(1) and _repeat_key(site) and times[_repeat_key(site)] > 1 and not (is_logic and site.subject in ("code", "lines")):
        yield Likeness("repeats", "Edits that are each made at a few sites")
    side, file, line, _ = site.start
    tokens = split(ledger.tokens(side, file)[line])
    if X(11) and ledger.provenance(side, file, line).rank < Rank.SOURCE and site.subject in ("lines", "code", "text"):
        if word := next((token for token in tokens if has_words(token)), None):
            yield Likeness(("test", word), f"{spell([word])} in tests")
    if site.subject == "lines":  # Where a statement stands matters, so its surroundings must be the same too.
        if X(2) and (key := _repeat_key(site)):
            yield Likeness(key)
        return
    yield Likeness(frozenset(rewrites))
    if site.subject == "type":
        yield Likeness(("type", ledger.studies[file].language), "Types")
    if X(3) and site.subject in ("signature", "type"):
        yield Likeness(("signature", ledger.studies[file].language), "Signatures and types")
    if site.subject == "entry":
        key = next(filter(is_name, tokens), b"")
        yield Likeness(("key", key, bool(gone), bool(come)), f"Entries for {spell([key])}")
        if gone and come and all(_VERSION.fullmatch(bare(token)) for token in changed):
            yield Likeness("version", "Versions")
        if X(4):
            yield Likeness(("entries", bool(gone), bool(come)), "Entries")
    if X(5) and changed and all(map(is_comment, changed)) and site.subject != "prose":
        yield Likeness("comments", "Comments beside code")
    if X(6) and site.subject == "prose":
        yield Likeness("prose", "Short edits to prose")
    is_of_words = ledger.policies[site.new_file].role != "source" or site.subject == "entry"
    if site.subject in ("text", "entry") and is_of_words and all(site.spans[0].on(each) for each in (OLD, NEW)) and all(map(is_text, changed)):
        yield Likeness(("text", site.new_file), f"Strings in {posixpath.basename(ledger.path(NEW, site.new_file))}")
    if X(7) and site.subject in ("text", "code") and all(is_text(t) or is_value(t) for t in changed):
        if is_of_words or site.subject == "text":
            yield Likeness(("values", is_of_words), "Strings and values")
    if site.subject == "prose" or (is_logic and site.subject == "code"):
        return
    if X(8) and (callee := next((name for name, after in pairwise(tokens) if after == b"(" and is_distinctive(name)), None)):
        yield Likeness(("call", callee), f"Calls of {spell([callee])}")
    if sum(is_name(token) or is_value(token) for token in changed) <= MOST_WORDS:
        for verb, names in (("Use", come - gone), ("Stop using", gone - come)):
            yield from (Likeness((verb, name), f"{verb} {spell([name])}") for name in sorted(distinctive_names(names)))
        if X(9):
            old, new = (set(subwords([((t,), ()) for t in each if is_name(t)])) for each in (gone, come))
            for verb, words in (("Names with", new - old), ("Names without", old - new)):
                yield from (Likeness((verb, word), f"{verb} {spell([word])}") for word in sorted(words) if len(word) > 3)


OFF = set()


def X(n):
    return n not in OFF


def _repeat_key(site: Site) -> Hashable:
    """The same for sites that could vouch for each other, and None for one that is like no other."""
    return frozenset((edit.old, edit.new, edit.context) for edit in site.edits) if all(e.context for e in site.edits) else None


def _by_sketch(sites: Sequence[Site]) -> dict[Likeness, list[int]]:
    """MinHash finds the edits that share most of their words, in order."""
    same: dict[frozenset[Rewrite], list[int]] = defaultdict(list)
    for at, site in enumerate(sites):
        if site.subject != "lines":
            same[frozenset(_rewrites(site))].append(at)
    members = list(same.values())
    clusters = cluster([sketch(subwords(rewrites)[:SKETCHED_WORDS]) for rewrites in same], list(map(len, members)))
    return {
        Likeness(("sketch", number)): [at for each in found for at in members[each]]
        for number, found in enumerate(clusters)
    }


def _one_list_a_declaration(ledger: Ledger, lists: dict[ClassDraft, list[Site]]) -> dict[ClassDraft, list[Site]]:
    """Families that share a declaration become one list, under the name of the largest."""
    order = sorted(lists, key=lambda draft: -len(lists[draft]))
    homes: dict[tuple[int, str], ClassDraft] = {}
    moved: dict[ClassDraft, list[Site]] = defaultdict(list)
    for draft in order:
        places = [(site.new_file, scope_of(ledger, site.new_file, site.spans[0])) for site in lists[draft]]
        staying = [site for site, place in zip(lists[draft], places, strict=True) if not (place[1] and place in homes)]
        is_family = draft.reason == _REASONS["alike"]
        host = (
            draft
            if len(staying) >= (FEWEST_ALIKE if is_family else 0)
            else next(homes[p] for p in places if p[1] and p in homes)
        )
        for site, place in zip(lists[draft], places, strict=True):
            moved[homes.setdefault(place, host) if place[1] else host].append(site)
    return moved


def _claim(ledger: Ledger, draft: ClassDraft, sites: Sequence[Site]) -> None:
    """Like ones stand together, the commonest first. Imports that adjoin are one hunk."""
    ranks = {rewrites: rank for rank, (rewrites, _) in enumerate(Counter(map(_rewrites, sites)).most_common())}
    shared: dict[int, Claim] = {}
    for site in sites:
        if site.subject == "import":
            claim = shared.setdefault(site.new_file, Claim(draft, listed=True))
        else:
            claim = Claim(draft, listed=True, order=ranks[_rewrites(site)])
        for lines in site.lines:
            ledger.claim(lines, claim)
