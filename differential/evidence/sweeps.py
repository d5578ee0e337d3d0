"""Sites that make the same edits: one is read, and vouches for the rest."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple

from differential.edits.piece import IF_REDECLARED, Edit
from differential.edits.sites import Site
from differential.evidence.ledger import AUTHORITY, NEW, OLD, Claim, Ledger, Shape, lines_of
from differential.model.tokens import Token, depth_of, has_words, spell, split
from differential.similarity.tiers import Corpus, merge_equal
from differential.text import shorten
from differential.verify.plan import MOST_SHOWN_BY

LONGEST_SUMMARY = 90
TELLING_BYTES = 60  # An exemplar with this much on its line explains itself; more does not help.
SMALL_CLASS = 3  # Sites. A larger class is a sweep, and gets an exemplar of its own.
MOST_EDITS_IN_PASSING = 3  # Among more, a reader would not take note of each.
MOST_HOLDERS = 50  # Classes that are looked through for one edit. It keeps the search linear.

_EXAMPLE = re.compile(r"(^|/)(docs?|examples?|samples?|bench(es|marks?)?)/")

EditKey = tuple[str, bytes, bytes, bytes]  # Dialect, old, new and place.
Key = frozenset[EditKey]


class _Class(NamedTuple):
    """The sites that make the same edits."""

    key: Key
    sites: list[Site]
    exemplar: Site


def claim_format(ledger: Ledger, sites: Iterable[Site]) -> None:
    shape = Shape("format", "Formatting", "The syntax and the values of literals are the same on both sides.")
    moved = Shape(
        "move", "Rewrap moved code", "These lines moved with their declaration, and only their layout changed."
    )
    for site in sites:
        if site.moved and len(list(lines_of(site))) == 2:
            claim_both_ends(ledger, site, Claim(moved, "move"), Claim(moved, "move"))
        elif not site.moved:
            ledger.claim_site(site, Claim(shape, "format"))


def claim_both_ends(ledger: Ledger, site: Site, old: Claim, new: Claim) -> None:
    old.moved_with, new.moved_with = new, old
    for lines in lines_of(site):
        ledger.claim(lines, new if lines.side == NEW else old)


def taken_apart(ledger: Ledger, sites: Sequence[Site]) -> list[Site]:
    """A site with an edit that is its alone will be read. Some of its lines may still be repeats."""
    keys = _keys(ledger, sites)
    holders = Counter(edit for key in keys.values() for edit in key)
    return [
        part
        for site in sites
        for part in (site.parts if site.parts and any(holders[edit] == 1 for edit in keys[id(site)]) else [site])
    ]


def claim_repeats(ledger: Ledger, sites: Sequence[Site], families: dict[int, int]) -> None:
    """`families` maps the `id` of a site to its family."""
    keys = _keys(ledger, sites)
    classes = [
        _Class(keys[id(members[0])], members, min(members, key=partial(_rank, ledger)) if members[1:] else members[0])
        for members in merge_equal(sites, lambda site: keys[id(site)])
    ]
    vouchers = _Vouchers(ledger, classes)
    exemplars: dict[int, Claim] = {}

    def exemplar_of(shown: _Class) -> Claim:
        """Claimed only once it vouches for something. Until then its lines may still prove to be a move or a copy."""
        site, times = shown.exemplar, len(shown.sites)
        if id(site) not in exemplars:
            reason = f"The same edit is made at {times:,} sites. One is read, and vouches for the rest."
            shape = Shape("sweep", summary_of(site.edits), reason, family=families.get(id(site))) if times > 1 else None
            exemplars[id(site)] = ledger.claim_site(site, Claim(shape))
        return exemplars[id(site)]

    for one in sorted(classes, key=lambda one: len(one.key)):
        if cover := vouchers.cover(one):
            reason = "Each of its edits is one that is read elsewhere."
            shape = Shape("combination", summary_of(one.exemplar.edits), reason, family=families.get(id(one.exemplar)))
            shown_by = [exemplar_of(shown) for shown in cover]
            for site in one.sites:
                ledger.claim_site(site, Claim(shape, "repeat", shown_by))
        elif _hunk_count(one.exemplar) <= MOST_SHOWN_BY:
            vouchers.add(one)
            for site in one.sites:
                if site is not one.exemplar:
                    exemplar = exemplar_of(one)
                    ledger.claim_site(site, Claim(exemplar.shape, "repeat", (exemplar,)))


class _Vouchers:
    """The classes that are read, by the edits that they can vouch for."""

    def __init__(self, ledger: Ledger, classes: list[_Class]) -> None:
        self.ledger = ledger
        self.holders: dict[EditKey, list[_Class]] = defaultdict(list)
        self.whole: dict[EditKey, list[_Class]] = defaultdict(list)
        for one in classes:
            for edit in one.key:
                self.holders[edit].append(one)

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
        if len(one.sites) <= SMALL_CLASS:
            usable += [shown for edit in edits for shown in self._in_passing(edit)]
        needed = _authority(self.ledger, one.exemplar)
        usable = [shown for shown in usable if _authority(self.ledger, shown.exemplar) >= needed]
        cover, left = [], one.key
        while left:
            shown = max(usable, key=lambda shown: (len(shown.key & left), len(shown.sites)), default=None)
            if shown is None or not shown.key & left:
                return []
            cover.append(shown)
            left -= shown.key
        return cover if sum(_hunk_count(shown.exemplar) for shown in cover) <= MOST_SHOWN_BY else []

    def _in_passing(self, edit: EditKey) -> list[_Class]:
        """Short sites that make this edit and are read anyway, for an edit that is theirs alone."""
        holders = self.holders[edit]
        if len(holders) > MOST_HOLDERS or any(len(one.sites) > 1 and len(one.key) > 1 for one in holders):
            return []  # It may be one half of a sweep.
        return [
            one
            for one in holders
            if len(one.key) <= MOST_EDITS_IN_PASSING
            and any(len(self.holders[other]) == 1 for other in one.key)
            # A renamed function that takes another argument here may need it everywhere.
            and not any(other[-1].startswith((b"argument", b"parameter")) for other in one.key - {edit})
        ]


def _keys(ledger: Ledger, sites: Sequence[Site]) -> dict[int, Key]:
    """An edit with no rare name in it says nothing without its context."""
    carried: dict[str, Corpus[Token]] = defaultdict(lambda: Corpus(()))
    redeclared = set()
    for file, facts in ledger.facts.items():
        carried[facts.dialect].absorb(facts.carried)
        heads = ledger.claims[file][OLD]
        redeclared |= {found.name.encode() for found in facts.sides[OLD].declarations if found.head in heads}
    keys = {}
    for site in sites:
        dialect = ledger.facts[site.new_file].dialect
        key = []
        for old, new, place, context, names in site.edits:
            stands_alone = redeclared.__contains__ if place == IF_REDECLARED else carried[dialect].is_rare
            key.append((dialect, old, new, place if names and any(map(stands_alone, names)) else place + context))
        keys[id(site)] = frozenset(key)
    return keys


def _authority(ledger: Ledger, site: Site) -> float:
    """Examples, and the tests that Rust keeps beside its source, rank below other source."""
    side, file, line = ledger.start_of(site)
    declaration = ledger.declaration_at(side, file, line)
    is_aside = _EXAMPLE.search(ledger.files[file].path) or (
        declaration and b"#[cfg(test)]" in b"".join(declaration.nest)
    )
    return AUTHORITY[ledger.roles[file]] - (0.5 if is_aside else 0)


def _hunk_count(site: Site) -> int:
    return len(list(lines_of(site))) if site.moved else len(site.spans)


def _rank(ledger: Ledger, site: Site) -> tuple[float, ...]:
    """The best exemplar is in source, is short, and shows the declaration if the sweep changes one."""
    side, file, line = ledger.start_of(site)
    declaration, row = ledger.declaration_at(side, file, line), ledger.rows(side, file)[line]
    return (
        -_authority(ledger, site),
        _hunk_count(site),
        sum(span.size for span in site.spans),
        not (declaration and declaration.head == line),
        not (declaration and has_words(row)),
        -min(len(row), TELLING_BYTES),
    )


def describe(old: bytes, new: bytes) -> str:
    gone, come = split(old), split(new)
    closing = [b")"] * min(depth_of(gone), depth_of(come))  # A template stops short of the bracket that both share.
    before, after = spell(gone + closing), spell(come + closing)
    if before and after:
        return f"{before} → {after}" if before != after else f"the layout of {before}"
    return f"Add {after.strip(' ,')}" if after else f"Remove {before.strip(' ,')}" if before else "White space"


def summary_of(edits: Sequence[Edit]) -> str:
    return shorten(", ".join(dict.fromkeys(describe(edit.old, edit.new) for edit in edits)), LONGEST_SUMMARY)
