"""Sites that make the same edits: one is read, and vouches for the rest."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sized
from functools import partial
from itertools import chain, count
from operator import attrgetter
from typing import NamedTuple

from differential.classify.families import FEWEST_ALIKE, rewrites_of
from differential.classify.ledger import ClassDraft, Ledger
from differential.model.edit import Edit, Fact, summary_of
from differential.model.kinds import MOST_SHOWN_BY, ClassKind
from differential.model.proof import Repeat, Site, may_vouch
from differential.model.tokens import has_words, is_name, is_value
from differential.similarity.tiers import merge_equal

AMPLE_LINE = 60  # Bytes. An exemplar with this much on its line explains itself; more does not help.
FEWEST_SKIPPED = 8  # Sites. A short edit at fewer is listed or read, unless it is a plain rename.
MOST_WORDS_IN_SHORT = 6  # Names and values that go and come.

_CONTEXT = attrgetter("context")
_OF_A_RENAME = {Fact.NODE, Fact.LEFTOVER, Fact.OWNER, Fact.UNBOUND}

Key = frozenset[int]  # A number for each edit, the same wherever language, tokens and context are.


class _Class(NamedTuple):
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
        classes.append(_Class(same[0][0], members, exemplar))
    vouchers = _Vouchers(classes)
    drafts: dict[Key, ClassDraft | None] = {}

    def show(one: _Class) -> ClassDraft | None:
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

    def __init__(self, classes: list[_Class]) -> None:
        self.holders: dict[int, list[_Class]] = defaultdict(list)
        self.whole: dict[int, list[_Class]] = defaultdict(list)
        for one in classes:
            for edit in one.key:
                self.holders[edit].append(one)

    def is_alone(self, one: _Class) -> bool:
        """One site, with an edit that no other makes. It can neither be skipped nor vouch as a whole."""
        return len(one.sites) == 1 and any(len(self.holders[edit]) == 1 for edit in one.key)

    def add(self, one: _Class) -> None:
        rarest = min(one.key, key=lambda edit: (len(self.holders[edit]), edit))
        self.whole[rarest].append(one)

    def cover(self, one: _Class) -> list[_Class]:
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
