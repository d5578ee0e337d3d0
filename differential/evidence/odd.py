"""The odd one out: a site that is in a sweep's family but differs from its siblings."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from differential.edits.sites import Site
from differential.evidence.ledger import OLD, Claim, Ledger, Shape, lines_of
from differential.evidence.sweeps import describe, summary_of
from differential.model.plan import Notice
from differential.model.tokens import HOLE, STRING, bare, is_comment, is_mark, is_name, is_value, spell, split
from differential.similarity.minhash import cluster, sketch
from differential.similarity.tiers import Corpus, merge_equal

FEWEST_SIBLINGS = 8  # With fewer there is no rule to be an exception to.
ODD_SHARE = 0.1  # If more of a sweep's sites differ, differing is usual, and none of them is odd.
MOST_ODD = 5  # The same, for a very large sweep.
TWICE_IS_A_SLIP = 2  # A difference that is made more often is made on purpose.
LONGEST_SLIP = 4  # Tokens. A longer difference is work done on purpose.
LONGEST_PATTERN = 120  # Tokens. Longer edits are not sketched.
SKETCHED_WORDS = 32  # The start of an edit is enough to tell its family, and each word costs 64 comparisons.

_SUBWORD = re.compile(rb"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[^\w]")
_SLOT = re.compile(rb"argument (\d+) of (.+)")

Change = tuple[bytes, bytes]  # An edit's tokens, wherever it is made.


class Pattern(NamedTuple):
    """The sites that change the same tokens, whatever their places."""

    dialect: str
    changes: frozenset[Change]
    sites: list[Site]


class Odd(NamedTuple):
    site: Site
    siblings: int
    difference: str


def claim_odd_ones(ledger: Ledger, sites: Sequence[Site]) -> tuple[list[Notice], dict[int, int]]:
    """Returns their notices, and the family of each site that has one, by the site's `id`."""
    patterns = [
        Pattern(ledger.facts[members[0].new_file].dialect, _changes(members[0]), members)
        for members in merge_equal(
            (site for site in sites if ledger.roles[site.new_file] in ("source", "test")),
            lambda site: (ledger.facts[site.new_file].dialect, _changes(site)),
        )
    ]
    sweeps = [pattern for pattern in patterns if len(pattern.sites) >= FEWEST_SIBLINGS and _is_code(pattern)]
    families = _families(patterns, sweeps)
    family_of = {id(site): number for number, family in enumerate(families) for p in family for site in p.sites}
    found = [
        *_with_more_or_less(ledger, patterns, sweeps),
        *_variants(patterns, sweeps, family_of),
        *(odd for sweep in sweeps for odd in _misplaced(sweep)),
        *_without_companion(ledger, patterns),
    ]
    notices = []
    for site, siblings, difference in found:
        if ledger.site_is_free(site):
            message = f"differs from its {siblings} siblings: {difference}"
            ledger.claim_site(site, Claim(Shape("unique", summary_of(site.edits), f"It {message}.", "odd_one_out")))
            side, file, line = ledger.start_of(site)
            line = site.spans[0].new_start if side == OLD and not site.moved else line
            notices.append(Notice(kind="odd_one_out", message=message, path=ledger.files[file].path, line=line + 1))
    return notices, family_of


def _changes(site: Site) -> frozenset[Change]:
    return frozenset([edit[:2] for edit in site.edits])


def _tokens(changes: frozenset[Change]) -> list[bytes]:
    return [token for change in sorted(changes) for part in change for token in split(part)]


def _is_code(pattern: Pattern) -> bool:
    """Imports and comments differ from site to site as a matter of course."""
    is_import = any(edit.place.startswith(b"import") for edit in pattern.sites[0].edits)
    return not is_import and not all(map(is_comment, _tokens(pattern.changes)))


def _few(odd: int, siblings: int) -> bool:
    return odd <= min(MOST_ODD, max(1, ODD_SHARE * siblings))


def _with_more_or_less(ledger: Ledger, patterns: list[Pattern], sweeps: list[Pattern]) -> Iterator[Odd]:
    """Sites that make a sweep's edits and one more, or only some of them."""
    holding: dict[tuple[str, Change], list[Pattern]] = defaultdict(list)
    times: Counter[tuple[str, Change]] = Counter()
    for pattern in patterns if sweeps else ():
        for change in pattern.changes:
            holding[pattern.dialect, change].append(pattern)
            times[pattern.dialect, change] += len(pattern.sites)
    for sweep in sweeps:
        kin = {id(p): p for change in sorted(sweep.changes) for p in holding[sweep.dialect, change]}.values()
        more, less = [], []
        for pattern in kin:
            extra = pattern.changes - sweep.changes
            if pattern.changes > sweep.changes and len(pattern.sites) <= TWICE_IS_A_SLIP:
                # An edit that is made elsewhere too is a second sweep, not a slip.
                if all(times[sweep.dialect, c] == len(pattern.sites) for c in extra):
                    more += [(site, extra) for site in pattern.sites]
            elif pattern.changes < sweep.changes:
                less += [(site, sweep.changes - pattern.changes) for site in pattern.sites]
        for site, extra in more if _few(len(more), len(sweep.sites)) else ():
            tokens = _tokens(extra)
            if len(tokens) <= LONGEST_SLIP and _is_slip(site, extra):
                yield Odd(site, len(sweep.sites), "also " + _in_words(extra))
        for site, lacking in less if _few(len(less), len(sweep.sites)) else ():
            if _signs(ledger, site) >= set.intersection(*(_signs(ledger, sibling) for sibling in sweep.sites)):
                yield Odd(site, len(sweep.sites), "only they " + _in_words(lacking, plural=True))


def _is_slip(site: Site, extra: frozenset[Change]) -> bool:
    """Comments, spaces, trailing punctuation, types and imports are not worth a notice."""
    if any(edit.place.startswith((b"type of", b"import")) for edit in site.edits if edit[:2] in extra):
        return False
    if all(spell(split(old)) == spell(split(new)) for old, new in extra):
        return False
    return any(not is_comment(token) and bare(token).strip(b" \t\n\\,;\x05") for token in _tokens(extra))


def _signs(ledger: Ledger, site: Site) -> set[bytes]:
    """The punctuation of its old lines. An import of a function lacks the `(` of its calls, and needs no argument."""
    rows = (
        ledger.rows(OLD, part.file)[n]
        for part in lines_of(site)
        if part.side == OLD
        for n in range(part.first, part.stop)
    )
    return {token for row in rows for token in split(row) if not (is_name(token) or is_mark(token) or is_value(token))}


def _in_words(changes: frozenset[Change], plural: bool = False) -> str:
    phrases = []
    for old, new in sorted(changes):
        verb = "change" if old and new else "add" if new else "remove"
        what = describe(old, new) if old and new else spell(split(old or new)).strip(" ,")
        phrases.append(f"{verb}{'' if plural else 's'} {what}")
    return " and ".join(phrases)


def _subwords(pattern: Pattern) -> list[bytes]:
    parts = (b"".join(map(bare, split(part))) for change in sorted(pattern.changes) for part in (*change, b"="))
    return [word.lower() for part in parts for word in _SUBWORD.findall(part) if word.strip()]


def _families(patterns: list[Pattern], sweeps: list[Pattern]) -> list[list[Pattern]]:
    """Patterns that are alike. One that is made once is sketched only if it changes a name that a sweep does."""
    swept = {token for sweep in sweeps for token in _tokens(sweep.changes) if is_name(token)}
    chosen = [
        pattern
        for pattern in patterns
        if (len(pattern.sites) > 1 or (swept and len(pattern.changes) == 1))
        and len(tokens := _tokens(pattern.changes)) <= LONGEST_PATTERN
        and (len(pattern.sites) > 1 or not swept.isdisjoint(tokens))
    ]
    clusters = cluster(
        [sketch(_subwords(pattern)[:SKETCHED_WORDS]) for pattern in chosen], [len(pattern.sites) for pattern in chosen]
    )
    return [[chosen[index] for index in members] for members in clusters]


def _variants(patterns: list[Pattern], sweeps: list[Pattern], family_of: dict[int, int]) -> Iterator[Odd]:
    """Sites that start as a sweep's do and end otherwise: a rare word differs, a line is missing, or the order."""
    kin: dict[tuple[str, object], list[Pattern]] = defaultdict(list)

    def ties(pattern: Pattern) -> list[tuple[str, object]]:
        """What a rival would share: what it removes; or, if it only adds, its family or its place."""
        edit = pattern.sites[0].edits[0]
        is_narrow = edit.place.startswith(b"argument") or (edit.new[:1] == STRING and b"\n" in edit.place)
        shared = [edit.old] if edit.old else [family_of.get(id(pattern.sites[0])), (edit.place,) if is_narrow else None]
        return [(pattern.dialect, tie) for tie in shared if tie is not None and len(pattern.changes) == 1]

    for pattern in patterns if sweeps else ():
        for tie in ties(pattern):
            kin[tie].append(pattern)
    for sweep in sweeps:
        rivals = list({id(p): p for tie in ties(sweep) for p in kin[tie] if p is not sweep}.values())
        if rivals and _few(sum(len(rival.sites) for rival in rivals), len(sweep.sites)):
            corpus = Corpus(words for p in [sweep, *rivals] for words in [_subwords(p)] * len(p.sites))
            for rival in rivals:
                if difference := _difference(sweep, rival, corpus):
                    yield from (Odd(site, len(sweep.sites), difference) for site in rival.sites)


def _difference(sweep: Pattern, rival: Pattern, corpus: Corpus[bytes]) -> str | None:
    [(old, usual)], [(_, theirs)] = sweep.changes, rival.changes
    lacking, gained = (Counter(_said(a)) - Counter(_said(b)) for a, b in ((usual, theirs), (theirs, usual)))
    if _said(usual) == _said(theirs):
        return None
    if not gained:
        return f"lacks {_listed(lacking)}" if lacking else "makes the edit in another order"
    nominated, vetoed_by = corpus.compare(_subwords(sweep), _subwords(rival))
    is_akin = nominated or any(map(is_name, split(old))) or gained.total() == 1
    if is_akin and vetoed_by and lacking and gained.total() <= LONGEST_SLIP:
        return f"says {_listed(gained)} where they say {_listed(lacking)}"
    return None


def _listed(tokens: Counter[bytes]) -> str:
    return ", ".join(spell([token]) for token in tokens)


def _said(joined: bytes) -> list[bytes]:
    return [token for token in split(joined) if is_name(token) or is_value(token) or token[:1] == HOLE]


def _misplaced(sweep: Pattern) -> Iterator[Odd]:
    """Calls that gain or lose the sweep's argument at another position."""
    calls: dict[bytes, dict[int, list[Site]]] = defaultdict(lambda: defaultdict(list))
    for site in sweep.sites:
        if slot := next(filter(None, (_SLOT.fullmatch(edit.place) for edit in site.edits)), None):
            calls[slot[2]][int(slot[1])].append(site)
    for positions in calls.values():
        usual = max(positions, key=lambda position: len(positions[position]))
        others = [(position, site) for position in positions if position != usual for site in positions[position]]
        if len(positions[usual]) >= FEWEST_SIBLINGS and _few(len(others), len(positions[usual])):
            for position, site in others:
                yield Odd(site, len(positions[usual]), f"changes argument {position + 1}, not argument {usual + 1}")


def _without_companion(ledger: Ledger, patterns: list[Pattern]) -> Iterator[Odd]:
    """Functions that got one edit of a pair, where nearly all the others got both."""
    functions: dict[tuple[int, str], dict[Change, Site]] = defaultdict(dict)
    for pattern in patterns:
        for site in pattern.sites if len(pattern.sites) >= FEWEST_SIBLINGS and _is_code(pattern) else ():
            side, file, line = ledger.start_of(site)
            if declaration := ledger.declaration_at(side, file, line):
                functions[file, declaration.scope].update(dict.fromkeys(sorted(pattern.changes), site))
    having: dict[Change, list[dict[Change, Site]]] = defaultdict(list)
    for changes in functions.values():
        for change in changes:
            having[change].append(changes)
    for change, holders in having.items():
        for companion, both in Counter(other for changes in holders for other in changes).items():
            is_pair = both >= max(FEWEST_SIBLINGS, (1 - ODD_SHARE) * len(having[companion]))
            if is_pair and _few(len(holders) - both, both):
                words = _in_words(frozenset([companion]), plural=True)
                for site in (changes[change] for changes in holders if companion not in changes):
                    if _could_take(ledger, site, companion):
                        yield Odd(site, both, f"in the same function, only they {words}")


def _could_take(ledger: Ledger, site: Site, companion: Change) -> bool:
    """The site's function still has what the edit removes, and lacks what it brings."""
    side, file, line = ledger.start_of(site)
    declaration = ledger.declaration_at(side, file, line)
    lines = (ledger.files[file].old if side == OLD else ledger.files[file].new).lines
    words = set(re.findall(rb"\w+", b"".join(lines[declaration.first : declaration.stop]))) if declaration else set()
    old, new = ({bare(token) for token in split(part) if bare(token).isalnum() or is_name(token)} for part in companion)
    return old <= words and not (new and new <= words)
