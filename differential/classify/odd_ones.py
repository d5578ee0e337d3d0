"""The odd one out: a site that is in a sweep's family but differs from its siblings."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from differential.classify.families import SUBWORD
from differential.classify.ledger import ClassDraft, Ledger
from differential.findings.finding import Finding
from differential.languages import language_of
from differential.model.change import NEW, OLD
from differential.model.edit import Fact, Rewrite, Slot, describe, spell, summary_of
from differential.model.proof import Rank, Site
from differential.model.tokens import (
    HOLE,
    STRING,
    Tokens,
    bare,
    is_comment,
    is_name,
    is_start,
    is_text,
    is_value,
    split,
)
from differential.similarity.minhash import cluster, sketch
from differential.similarity.tiers import Corpus

FEWEST_SIBLINGS = 8  # With fewer there is no rule to be an exception to.
ODD_SHARE = 0.1  # If more of a sweep's sites differ, differing is usual, and none of them is odd.
MOST_ODD = 5  # The same, for a very large sweep.
TWICE_IS_A_SLIP = 2  # A difference that is made more often is made on purpose.
LONGEST_SLIP = 4  # Tokens. A longer difference is work done on purpose.
SKETCHED_WORDS = 32  # The start of an edit is enough to tell its family, and each word costs 64 comparisons.
LONGEST_PATTERN = 120  # Tokens. Longer edits are not sketched.


class _Pattern(NamedTuple):
    """The sites that change the same tokens, whatever their places."""

    language: str
    rewrites: frozenset[Rewrite]
    sites: list[Site]


class _OddOne(NamedTuple):
    site: Site
    siblings: int
    difference: str
    tokens: Tokens = ()  # Those in which it differs, where it says something that its siblings do not.


def claim_odd_ones(ledger: Ledger) -> None:
    """They vouch for nothing, and are read closely. The families that it finds on the way are kept for grouping."""
    patterns = _patterns(ledger)
    sweeps = [pattern for pattern in patterns if len(pattern.sites) >= FEWEST_SIBLINGS and _is_code(pattern)]
    families = _families(patterns, sweeps)
    ledger.families = {pattern.rewrites: number for number, family in enumerate(families) for pattern in family}
    if not sweeps:
        return
    found = [
        *_with_more_or_less(ledger, patterns, sweeps),
        *_variants(patterns, sweeps, ledger.families),
        *(odd for sweep in sweeps for odd in _misplaced(sweep)),
        *_without_companion(ledger, sweeps),
    ]
    declared = {
        each.name.encode()
        for file, analysis in ledger.analyses.items()
        for each in analysis.versions[NEW].declarations
        if each.is_symbol and each.head in ledger.claims[file][NEW]
    }
    for site, siblings, difference, tokens in found:
        if ledger.site_is_free(site):
            message, rewrites = (
                f"differs from its {siblings} siblings: {difference}",
                tuple(e.rewrite for e in site.edits),
            )
            ledger.claim_site(
                site, ClassDraft("unique", summary_of(rewrites), f"It {message}.", "odd_one_out", None, rewrites)
            )
            policy, language = ledger.policies[site.file], language_of(site.file)
            # The words of a page of docs, and the names in an import, differ from site to site as a rule.
            is_varied = site.subject == "import" or (policy.rank == Rank.EXAMPLE and language.content != "code")
            if not (is_varied or _is_explained(tokens, policy.role == "test", declared)):
                ledger.odd_ones.append(Finding("odd_one_out", site.start, message))


def _patterns(ledger: Ledger) -> list[_Pattern]:
    same: dict[tuple[str, frozenset[Rewrite]], list[Site]] = defaultdict(list)
    for site in ledger.sites:
        if site.edits and ledger.policies[site.file].role in ("source", "test"):
            same[ledger.analyses[site.file].language, frozenset([edit.rewrite for edit in site.edits])].append(site)
    return [_Pattern(language, rewrites, sites) for (language, rewrites), sites in same.items()]


def _is_explained(tokens: Tokens, in_test: bool, declared: set[bytes]) -> bool:
    """A wrong name in a test fails that test. Elsewhere, one name may give way to its successor."""
    names = [token for token in tokens if is_name(token) and not is_text(token)]
    if in_test:
        return bool(names)
    return len(tokens) == len(names) == 2 and (names[1] in declared or names[1].endswith(b"_" + names[0]))


def _tokens(rewrites: frozenset[Rewrite]) -> list[bytes]:
    return [token for change in sorted(rewrites) for part in change for token in part]


def _is_code(pattern: _Pattern) -> bool:
    """Imports and comments differ from site to site as a matter of course."""
    is_import = any(edit.fact(Fact.IMPORT) is not None for edit in pattern.sites[0].edits)
    return not is_import and not all(map(is_comment, _tokens(pattern.rewrites)))


def _few(odd: int, siblings: int) -> bool:
    return odd <= min(MOST_ODD, max(1, ODD_SHARE * siblings))


def _with_more_or_less(ledger: Ledger, patterns: list[_Pattern], sweeps: list[_Pattern]) -> Iterator[_OddOne]:
    """Sites that make a sweep's edits and one more, or only some of them."""
    holding: dict[tuple[str, Rewrite], list[_Pattern]] = defaultdict(list)
    times: Counter[tuple[str, Rewrite]] = Counter()
    for pattern in patterns:
        for change in pattern.rewrites:
            holding[pattern.language, change].append(pattern)
            times[pattern.language, change] += len(pattern.sites)
    for sweep in sweeps:
        kin = {id(p): p for change in sorted(sweep.rewrites) for p in holding[sweep.language, change]}.values()
        more, less = [], []
        for pattern in kin:
            extra = pattern.rewrites - sweep.rewrites
            if pattern.rewrites > sweep.rewrites and len(pattern.sites) <= TWICE_IS_A_SLIP:
                # An edit that is made elsewhere too is a second sweep, not a slip.
                if all(times[sweep.language, c] == len(pattern.sites) for c in extra):
                    more += [(site, extra) for site in pattern.sites]
            elif pattern.rewrites < sweep.rewrites:
                less += [(site, sweep.rewrites - pattern.rewrites) for site in pattern.sites]
        if _few(len(more), len(sweep.sites)):
            for site, extra in more:
                tokens = _tokens(extra)
                if len(tokens) <= LONGEST_SLIP and _is_slip(site, extra):
                    yield _OddOne(site, len(sweep.sites), "also " + _in_words(extra), tokens)
        if _few(len(less), len(sweep.sites)):
            for site, lacking in less:
                if _signs(ledger, site) >= set.intersection(*(_signs(ledger, sibling) for sibling in sweep.sites)):
                    yield _OddOne(site, len(sweep.sites), "only they " + _in_words(lacking, plural=True))


def _is_slip(site: Site, extra: frozenset[Rewrite]) -> bool:
    """Comments, spaces, trailing punctuation, types and imports are not worth a notice."""
    if any(edit.fact(Fact.TYPED) or edit.fact(Fact.IMPORT) is not None for edit in site.edits if edit.rewrite in extra):
        return False
    if all(spell(old) == spell(new) for old, new in extra):
        return False
    return any(not is_comment(token) and bare(token).strip(b" \t\n\\,;\x05") for token in _tokens(extra))


def _signs(ledger: Ledger, site: Site) -> set[bytes]:
    """The punctuation of its old lines. An import of a function lacks the `(` of its calls, and needs no argument."""
    rows = (
        ledger.tokens(OLD, part.file)[n]
        for part in site.lines
        if part.side == OLD
        for n in range(part.first, part.stop)
    )
    return {token for row in rows for token in split(row) if not (is_name(token) or is_start(token) or is_value(token))}


def _in_words(rewrites: frozenset[Rewrite], plural: bool = False) -> str:
    phrases = []
    for old, new in sorted(rewrites):
        verb = "change" if old and new else "add" if new else "remove"
        what = describe((old, new)) if old and new else spell(old or new).strip(" ,")
        phrases.append(f"{verb}{'' if plural else 's'} {what}")
    return " and ".join(phrases)


def _families(patterns: list[_Pattern], sweeps: list[_Pattern]) -> list[list[_Pattern]]:
    """Patterns that are alike. One that is made once is sketched only if it changes a name that a sweep does."""
    swept = {token for sweep in sweeps for token in _tokens(sweep.rewrites) if is_name(token)}
    chosen = [
        pattern
        for pattern in patterns
        if (len(pattern.sites) > 1 or (swept and len(pattern.rewrites) == 1))
        and len(tokens := _tokens(pattern.rewrites)) <= LONGEST_PATTERN
        and (len(pattern.sites) > 1 or not swept.isdisjoint(tokens))
    ]
    clusters = cluster(
        [sketch(_subwords(pattern.rewrites)[:SKETCHED_WORDS]) for pattern in chosen],
        [len(pattern.sites) for pattern in chosen],
    )
    return [[chosen[index] for index in members] for members in clusters]


def _variants(
    patterns: list[_Pattern], sweeps: list[_Pattern], families: dict[frozenset[Rewrite], int]
) -> Iterator[_OddOne]:
    """Sites that start as a sweep's do and end otherwise: a rare word differs, a line is missing, or the order."""
    kin: dict[tuple[str, object], list[_Pattern]] = defaultdict(list)

    def ties(pattern: _Pattern) -> list[tuple[str, object]]:
        """What a rival would share: what it removes; or, if it only adds, its family or its place."""
        edit = pattern.sites[0].edits[0]
        is_narrow = edit.fact(Fact.ARGUMENT) or (edit.fact(Fact.WORD) and edit.new[:1] and edit.new[0][:1] == STRING)
        shared = [edit.old] if edit.old else [families.get(pattern.rewrites), edit.context if is_narrow else None]
        return [(pattern.language, tie) for tie in shared if tie is not None and len(pattern.rewrites) == 1]

    for pattern in patterns:
        for tie in ties(pattern):
            kin[tie].append(pattern)
    for sweep in sweeps:
        rivals = list({id(p): p for tie in ties(sweep) for p in kin[tie] if p is not sweep}.values())
        if rivals and _few(sum(len(rival.sites) for rival in rivals), len(sweep.sites)):
            corpus = Corpus(words for p in [sweep, *rivals] for words in [_subwords(p.rewrites)] * len(p.sites))
            for rival in rivals:
                if difference := _difference(sweep, rival, corpus):
                    said = sorted(set(_said(_tokens(rival.rewrites))) - set(_tokens(sweep.rewrites)))
                    in_tests = said if all(site.provenance.rank <= Rank.TEST for site in sweep.sites) else ()
                    yield from (_OddOne(site, len(sweep.sites), difference, in_tests) for site in rival.sites)


def _difference(sweep: _Pattern, rival: _Pattern, corpus: Corpus[bytes]) -> str | None:
    [(old, usual)], [(_, theirs)] = sweep.rewrites, rival.rewrites
    lacking, gained = (Counter(_said(a)) - Counter(_said(b)) for a, b in ((usual, theirs), (theirs, usual)))
    if _said(usual) == _said(theirs):
        return None
    if not gained:
        return f"lacks {_listed(lacking)}" if lacking else "makes the edit in another order"
    nominated, vetoed_by = corpus.compare(_subwords(sweep.rewrites), _subwords(rival.rewrites))
    is_akin = nominated or any(map(is_name, old)) or gained.total() == 1
    if is_akin and vetoed_by and lacking and gained.total() <= LONGEST_SLIP:
        return f"says {_listed(gained)} where they say {_listed(lacking)}"
    return None


def _listed(tokens: Counter[bytes]) -> str:
    return ", ".join(spell([token]) for token in tokens)


def _said(tokens: Tokens) -> list[bytes]:
    return [token for token in tokens if is_name(token) or is_value(token) or token[:1] == HOLE]


def _misplaced(sweep: _Pattern) -> Iterator[_OddOne]:
    """Calls that gain or lose the sweep's argument at another position."""
    calls: dict[bytes, dict[int, list[Site]]] = defaultdict(lambda: defaultdict(list))
    for site in sweep.sites:
        slot = next(filter(None, (edit.fact(Fact.ARGUMENT) for edit in site.edits)), None)
        if isinstance(slot, Slot) and slot.callee and isinstance(slot.position, int):
            calls[slot.callee][slot.position].append(site)
    for positions in calls.values():
        usual = max(positions, key=lambda position: len(positions[position]))
        others = [(position, site) for position in positions if position != usual for site in positions[position]]
        if len(positions[usual]) >= FEWEST_SIBLINGS and _few(len(others), len(positions[usual])):
            for position, site in others:
                yield _OddOne(site, len(positions[usual]), f"changes argument {position + 1}, not argument {usual + 1}")


def _without_companion(ledger: Ledger, sweeps: list[_Pattern]) -> Iterator[_OddOne]:
    """Functions that got one edit of a pair, where nearly all the others got both."""
    functions: dict[tuple[str, str], dict[Rewrite, Site]] = defaultdict(dict)
    for pattern in sweeps:
        for site in pattern.sites:
            side, file, line, _ = site.start
            is_data = language_of(ledger.path(side, file)).content == "data"  # It has no functions.
            if not is_data and (declaration := ledger.declaration_at(side, file, line)):
                functions[file, declaration.scope].update(dict.fromkeys(sorted(pattern.rewrites), site))
    having: dict[Rewrite, list[dict[Rewrite, Site]]] = defaultdict(list)
    for rewrites in functions.values():
        for change in rewrites:
            having[change].append(rewrites)
    for change, holders in having.items():
        for companion, both in Counter(other for rewrites in holders for other in rewrites).items():
            is_pair = both >= max(FEWEST_SIBLINGS, (1 - ODD_SHARE) * len(having[companion]))
            if is_pair and _few(len(holders) - both, both):
                words = _in_words(frozenset([companion]), plural=True)
                for site in (rewrites[change] for rewrites in holders if companion not in rewrites):
                    if _could_take(ledger, site, companion):
                        yield _OddOne(site, both, f"in the same function, only they {words}")


def _could_take(ledger: Ledger, site: Site, companion: Rewrite) -> bool:
    """The site's function still has what the edit removes, and lacks what it brings."""
    side, file, line, _ = site.start
    declaration = ledger.declaration_at(side, file, line)
    lines = (ledger.files[file].old if side == OLD else ledger.files[file].new).lines
    words = set(re.findall(rb"\w+", b"".join(lines[declaration.first : declaration.stop]))) if declaration else set()
    old, new = ({bare(token) for token in part if bare(token).isalnum() or is_name(token)} for part in companion)
    return old <= words and not (new and new <= words)


def _subwords(rewrites: Iterable[Rewrite]) -> list[bytes]:
    # No word runs over a space, so one search does for all the parts.
    text = b" ".join([b"".join(map(bare, part)) for rewrite in sorted(rewrites) for part in (*rewrite, (b"=",))])
    return b" ".join(SUBWORD.findall(text)).lower().split()
