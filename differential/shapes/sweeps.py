"""Sites that make the same edits: one is read, and vouches for the rest."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from differential.check import MOST_SHOWN_BY
from differential.shapes.edits import Edit
from differential.shapes.ledger import AUTHORITY, NEW, Claim, Ledger, Shape, lines_of
from differential.shapes.sites import Site
from differential.shapes.tokens import Token, has_words, spell, split
from differential.similarity.tiers import Corpus, merge_equal
from differential.text import count, shorten

LONGEST_SUMMARY = 90
TELLING_BYTES = 60  # An exemplar with this much on its line explains itself; more does not help.

Key = frozenset[tuple[bytes, bytes, bytes]]


class _Shown(NamedTuple):
    """A class whose exemplar is read."""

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


def claim_repeats(ledger: Ledger, sites: Sequence[Site], families: dict[int, int]) -> None:
    """`families` maps the `id` of a site to its family."""
    keys = _keys(ledger, sites)
    exemplars: dict[int, Claim] = {}
    by_edit: dict[tuple[str, tuple[bytes, bytes, bytes]], list[_Shown]] = defaultdict(list)

    def exemplar_of(shown: _Shown) -> Claim:
        """Claimed only once it vouches for something. Until then its lines may still prove to be a move or a copy."""
        site = shown.exemplar
        if id(site) not in exemplars:
            reason = (
                f"The same edit is made at {count(len(shown.sites), 'site')}. One is read, and vouches for the rest."
            )
            shape = Shape("sweep", summary_of(site.edits), reason, family=families.get(id(site)))
            exemplars[id(site)] = ledger.claim_site(site, Claim(shape))
        return exemplars[id(site)]

    classes = merge_equal(sites, lambda site: (ledger.facts[site.new_file].dialect, keys[id(site)]))
    for members in sorted(classes, key=lambda members: len(keys[id(members[0])])):
        best = min(members, key=lambda site: _rank(ledger, site)) if len(members) > 1 else members[0]
        key, dialect = keys[id(best)], ledger.facts[best.new_file].dialect
        parts = [shown for edit in sorted(key) for shown in by_edit.get((dialect, edit), ())] if len(key) > 1 else []
        if cover := _cover(ledger, key, members, best, parts):
            shown_by = [exemplar_of(shown) for shown in cover]
            reason = "It only combines edits that are each read elsewhere."
            shape = Shape("combination", summary_of(best.edits), reason, family=families.get(id(best)))
            for site in members:
                ledger.claim_site(site, Claim(shape, "repeat", shown_by))
        elif _hunk_count(best) <= MOST_SHOWN_BY:
            shown = _Shown(key, members, best)
            by_edit[dialect, min(key)].append(shown)
            for site in members:
                if site is not best:
                    exemplar = exemplar_of(shown)
                    ledger.claim_site(site, Claim(exemplar.shape, "repeat", (exemplar,)))


def _keys(ledger: Ledger, sites: Sequence[Site]) -> dict[int, Key]:
    """An edit with no rare name in it says nothing without its context."""
    carried: dict[str, Corpus[Token]] = defaultdict(lambda: Corpus(()))
    for facts in ledger.facts.values():
        carried[facts.dialect].absorb(facts.carried)
    keys = {}
    for site in sites:
        is_rare = carried[ledger.facts[site.new_file].dialect].is_rare
        keys[id(site)] = frozenset(
            [
                (old, new, place if any(map(is_rare, names)) else place + context)
                for old, new, place, context, names in site.edits
            ]
        )
    return keys


def _cover(ledger: Ledger, key: Key, members: list[Site], best: Site, parts: list[_Shown]) -> list[_Shown]:
    """A few shown classes whose edits are, together, exactly these. Each is taken whole."""
    usable = [
        shown
        for shown in parts
        if shown.key < key
        and 2 * len(shown.sites) >= len(members)
        and ledger.can_vouch(shown.exemplar.new_file, best.new_file)
    ]
    cover, left = [], key
    while left:
        shown = max(usable, key=lambda shown: (len(shown.key & left), len(shown.sites)), default=None)
        if shown is None or not shown.key & left:
            return []
        cover.append(shown)
        left -= shown.key
    return cover if sum(_hunk_count(shown.exemplar) for shown in cover) <= MOST_SHOWN_BY else []


def _hunk_count(site: Site) -> int:
    return len(list(lines_of(site))) if site.moved else len(site.spans)


def _rank(ledger: Ledger, site: Site) -> tuple[int, ...]:
    """The best exemplar is in source, is short, and shows the declaration if the sweep changes one."""
    side, file, line = ledger.start_of(site)
    declaration, row = ledger.declaration_at(side, file, line), ledger.rows(side, file)[line]
    return (
        -AUTHORITY[ledger.roles[file]],
        _hunk_count(site),
        sum(span.size for span in site.spans),
        not (declaration and declaration.head == line),
        not (declaration and has_words(row)),
        -min(len(row), TELLING_BYTES),
    )


def describe(old: bytes, new: bytes) -> str:
    before, after = spell(split(old)), spell(split(new))
    if before and after:
        return f"{before} → {after}" if before != after else f"the layout of {before}"
    return f"Add {after.strip(' ,')}" if after else f"Remove {before.strip(' ,')}" if before else "White space"


def summary_of(edits: Sequence[Edit]) -> str:
    return shorten(", ".join(dict.fromkeys(describe(edit.old, edit.new) for edit in edits)), LONGEST_SUMMARY)
