"""Sites that make the same edits: one is read, and vouches for the rest."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sized
from functools import partial
from itertools import chain, count
from operator import attrgetter
from typing import NamedTuple

from differential.analyse.edits.context_rules import Names
from differential.analyse.file import contexts_of
from differential.classify.families import FEWEST_ALIKE, rewrites_of
from differential.classify.ledger import ClassDraft, Ledger
from differential.model.change import OLD
from differential.model.edit import Edit, Fact, Rewrite, summary_of
from differential.model.kinds import MOST_SHOWN_BY, ClassKind
from differential.model.proof import Repeat, Site, may_vouch
from differential.model.tokens import Token, has_words, is_name, is_value
from differential.similarity.tiers import Corpus, merge_equal

AMPLE_LINE = 60  # Bytes. An exemplar with this much on its line explains itself; more does not help.
FEWEST_SKIPPED = 8  # Sites. A short edit at fewer is listed or read, unless it is a plain rename.
MOST_WORDS_IN_SHORT = 6  # Names and values that go and come.

_CONTEXT = attrgetter("context")
_OF_A_RENAME = {Fact.NODE, Fact.LEFTOVER, Fact.OWNER, Fact.UNBOUND}

Key = frozenset[int]  # A number for each edit, the same wherever language, tokens and context are.


def find_contexts(ledger: Ledger) -> None:
    """They cost far more than edits do, so they are worked out only where edits recur."""
    sites = ledger.sites
    times = Counter(edit.rewrite for site in sites for edit in site.edits)
    places: dict[str, list[int]] = defaultdict(list)
    asked: dict[str, list[Site]] = defaultdict(list)
    for at, site in enumerate(sites):
        if _needs_contexts(ledger, site, times):
            places[site.file].append(at)
            asked[site.file].append(site._replace(provenance=ledger.provenance_of(site.start)))
    names = _names(ledger, asked)
    questions = {file: (own, names[file]) for file, own in asked.items()}
    for file, answers in ledger.workers.ask(contexts_of, questions).items():
        for at, site, contexts in zip(places[file], asked[file], answers, strict=True):
            edits = [edit._replace(context=each) for edit, each in zip(site.edits, contexts, strict=True)]
            sites[at] = site._replace(edits=tuple(edits))


def _needs_contexts(ledger: Ledger, site: Site, times: Mapping[Rewrite, int]) -> bool:
    """A site can be a repeat only if all its edits recur. In code, one that does may make it an odd one out."""
    if ledger.policies[site.file].role == "docs":  # It has no odd ones, and most of its edits are to numbers.
        return bool(site.edits) and all(times[edit.rewrite] >= _fewest_to_skip(edit) for edit in site.edits)
    recurs = [times[edit.rewrite] > 1 for edit in site.edits]
    if all(recurs) or (any(recurs) and ledger.analyses[site.file].has_code):
        return bool(recurs)
    # All that ties `timeout=3000` to a sweep that adds `timeout=30` is its context.
    only_adds = len(site.edits) == 1 and site.edits[0].form == "tokens" and not site.edits[0].old
    return only_adds and ledger.policies[site.file].role in ("source", "test")


def _fewest_to_skip(edit: Edit) -> int:
    """How often it must be made. Without a name it is no rename, so if it is short it needs many sites."""
    tokens = edit.old + edit.new
    return FEWEST_SKIPPED if len(tokens) <= MOST_WORDS_IN_SHORT and not any(map(is_name, tokens)) else 2


def _names(ledger: Ledger, asked: Mapping[str, list[Site]]) -> dict[str, Names]:
    """Each file gets only the names that it edits, so that an edit to another seldom changes its question."""
    languages = {ledger.analyses[file].language for file in asked}
    carried: dict[str, Corpus[Token]] = {language: Corpus(()) for language in languages}
    redeclared: dict[str, set[Token]] = defaultdict(set)
    for file, analysis in ledger.analyses.items():
        if analysis.language in carried:
            carried[analysis.language].absorb(sum(1 for site in analysis.sites if site.edits), analysis.carried)
            changed, declarations = ledger.claims[file][OLD], analysis.versions[OLD].declarations
            redeclared[analysis.language] |= {found.name.encode() for found in declarations if found.head in changed}
    names = {}
    for file, sites in asked.items():
        language = ledger.analyses[file].language
        edited = sorted({token for site in sites for edit in site.edits for token in (*edit.old, *edit.new)})
        common = (token for token in edited if not carried[language].is_rare(token))
        names[file] = Names(tuple(common), tuple(token for token in edited if token in redeclared[language]))
    return names


class _SameEdits(NamedTuple):
    """The sites that make the same edits."""

    key: Key
    sites: list[Site]
    exemplar: Site


def _edit_numbers(sites: Iterable[Site]) -> list[list[int]]:
    """For each edit of each site. An edit with no context is like no other."""
    numbers: dict[Hashable, int] = {}
    fresh = count()
    return [
        [
            numbers.setdefault((site.provenance.language, edit.old, edit.new, edit.context), next(fresh))
            if edit.context
            else next(fresh)
            for edit in site.edits
        ]
        for site in sites
    ]


def claim_repeats(ledger: Ledger) -> None:
    free = [site for site in ledger.sites if site.edits and ledger.site_is_free(site)]
    recurring = [site for site in free if any(map(_CONTEXT, site.edits))]
    numbers = dict(zip(map(id, recurring), _edit_numbers(recurring), strict=True))
    sites = [(frozenset(numbers[id(site)]), site) for site in recurring]
    times = Counter(chain.from_iterable(numbers.values()))
    anywhere = Counter([edit.rewrite for site in ledger.sites for edit in site.edits])
    crowds: dict[tuple[str, str], set[Key | int]] = defaultdict(set)
    key_of = {id(site): key for key, site in sites}
    for site in free:
        crowds[_declaration(ledger, site)].add(key_of.get(id(site), id(site)))

    def is_worth_skipping(site: Site) -> bool:
        """A short edit at a few sites is as quickly listed, which hides nothing."""
        return all(
            (times[number] >= FEWEST_ALIKE and anywhere[edit.rewrite] >= FEWEST_SKIPPED) or not _is_short(edit)
            for edit, number in zip(site.edits, numbers[id(site)], strict=True)
        )

    classes = []
    for same in merge_equal(sites, lambda entry: entry[0]):
        members = [site for _, site in same]
        exemplar = min(members, key=partial(_rank, ledger, crowds)) if members[1:] else members[0]
        classes.append(_SameEdits(same[0][0], members, exemplar))
    vouchers = _Vouchers(classes)
    drafts: dict[Key, ClassDraft | None] = {}

    def show(one: _SameEdits) -> ClassDraft | None:
        """Claimed only once it vouches for something. Until then its lines may still prove to be a move or a copy."""
        if one.key not in drafts:
            reason = f"The same edit is made at {len(one.sites):,} sites. Reading one of them is enough."
            drafts[one.key] = _draft(ledger, "sweep", one.exemplar, reason) if one.sites[1:] else None
            ledger.claim_site(one.exemplar, drafts[one.key])
        return drafts[one.key]

    for one in sorted(classes, key=lambda one: len(one.key)):
        if vouchers.is_alone(one) or not is_worth_skipping(one.exemplar):
            continue
        if cover := vouchers.cover(one):
            draft = _draft(ledger, "combination", one.exemplar, "Each of its edits is one that is read elsewhere.")
            for shown in cover:
                show(shown)
            for site in one.sites:
                ledger.claim_site(site, draft, Repeat(site, tuple(shown.exemplar for shown in cover)))
        elif len(one.exemplar.spans) <= MOST_SHOWN_BY:
            vouchers.add(one)
            for site in one.sites:
                if site is not one.exemplar:
                    ledger.claim_site(site, show(one), Repeat(site, (one.exemplar,)))


def _draft(ledger: Ledger, kind: ClassKind, site: Site, reason: str) -> ClassDraft:
    rewrites = rewrites_of(site)
    return ClassDraft(kind, summary_of(rewrites), reason, None, ledger.families.get(frozenset(rewrites)), rewrites)


class _Vouchers:
    """The classes that are read, by the edits that they can vouch for."""

    def __init__(self, classes: list[_SameEdits]) -> None:
        self.holders: dict[int, list[_SameEdits]] = defaultdict(list)
        self.whole: dict[int, list[_SameEdits]] = defaultdict(list)
        for one in classes:
            for edit in one.key:
                self.holders[edit].append(one)

    def is_alone(self, one: _SameEdits) -> bool:
        """One site, with an edit that no other makes. It can neither be skipped nor vouch as a whole."""
        return len(one.sites) == 1 and any(len(self.holders[edit]) == 1 for edit in one.key)

    def add(self, one: _SameEdits) -> None:
        rarest = min(one.key, key=lambda edit: (len(self.holders[edit]), edit))
        self.whole[rarest].append(one)

    def cover(self, one: _SameEdits) -> list[_SameEdits]:
        """A few classes that are read and that, together, make all of this one's edits."""
        if any(len(self.holders[edit]) == 1 for edit in one.key):
            return []
        edits = sorted(one.key)
        # A sweep vouches only for a site that got all of it.
        usable = [s for e in edits for s in self.whole[e] if s.key < one.key and 2 * len(s.sites) >= len(one.sites)]
        usable = [shown for shown in usable if may_vouch(shown.exemplar.provenance, one.exemplar.provenance)]
        cover, left = [], one.key
        while left:
            shown = max(usable, key=lambda shown: (len(shown.key & left), len(shown.sites)), default=None)
            if shown is None or not shown.key & left:
                return []
            cover.append(shown)
            left -= shown.key
        return cover if sum(len(shown.exemplar.spans) for shown in cover) <= MOST_SHOWN_BY else []


def _is_short(edit: Edit) -> bool:
    is_plain_rename = all(edit.rewrite) and edit.context and _OF_A_RENAME.issuperset(dict(edit.context.facts))
    words = sum(is_name(token) or is_value(token) for token in edit.old + edit.new)
    return words <= MOST_WORDS_IN_SHORT and not (is_plain_rename and edit.form == "tokens")


def _declaration(ledger: Ledger, site: Site) -> tuple[str, str]:
    found = ledger.declaration_at(*site.start[:3])
    return site.file, found.scope if found else ""


def _rank(ledger: Ledger, crowds: Mapping[tuple[str, str], Sized], site: Site) -> tuple[int, ...]:
    """The best exemplar can vouch for all the others, and is short. Its declaration has no other work to read."""
    side, file, line, _ = site.start
    declaration, tokens = ledger.declaration_at(side, file, line), ledger.tokens(side, file)[line]
    return (
        -site.provenance.rank,
        len(site.spans),
        len(crowds[site.file, declaration.scope if declaration else ""]) > 1,
        sum(span.size for span in site.spans),
        not (declaration and declaration.head == line),
        not (declaration and has_words(tokens)),
        -min(len(tokens), AMPLE_LINE),
    )
