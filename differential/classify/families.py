"""Look-alikes: short edits of one family. A site may have many likenesses, and joins the largest family."""

import heapq
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Container, Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple, assert_never

from differential.classify.ledger import Ledger
from differential.languages import language_of, pattern_of
from differential.model.change import NEW, OLD
from differential.model.edit import Fact, Rewrite, spell
from differential.model.proof import Rank, Site
from differential.model.tokens import (
    END,
    JUMPS,
    KEYWORD,
    OPERATORS,
    Token,
    bare,
    distinctive_names,
    has_version,
    has_words,
    is_comment,
    is_distinctive,
    is_name,
    is_text,
    is_value,
    split,
)

FEWEST_ALIKE = 4  # Fewer are no family, and each keeps its context.
MOST_WORDS = 12  # Names and values that a site changes. With more it is a rewrite, and like nothing.
SHORTEST_PART = 4  # Letters, of a part of a name. Shorter ones are shared by chance.

SUBWORD = re.compile(rb"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[^\w]")
_VERSION = re.compile(rb"v?\d[\w.]*|[-^~.<>=]|alpha|beta|rc")
_CONSTANT = re.compile(rb"[A-Z][A-Z\d_]+")
_LOGIC = OPERATORS | JUMPS | {KEYWORD + word for word in b"if else unless while for case await defer go".split()}


class Likeness(NamedTuple):
    """Something that sites can share."""

    key: Hashable
    summary: str = ""  # Empty where the commonest edit says it best.


_PROSE, _RECURS = Likeness("prose", "Short edits to prose"), Likeness("recurs", "Small edits")


def rewrites_of(site: Site) -> tuple[Rewrite, ...]:
    return tuple(dict.fromkeys([edit.rewrite for edit in site.edits]))


def likenesses(ledger: Ledger, sites: Sequence[Site]) -> dict[Likeness, list[int]]:
    """Those that enough sites share to make a family, each with the positions of those sites."""
    sharing: dict[Likeness, list[int]] = defaultdict(list)
    samenesses = list(map(_sameness, sites))
    times = Counter(samenesses)
    new_signatures = _with_new_signature(ledger)
    for at, (site, sameness) in enumerate(zip(sites, samenesses, strict=True)):
        # The most telling first, which wins among families of one size.
        if times[sameness] >= FEWEST_ALIKE:
            sharing[Likeness(sameness)].append(at)
        recurs = times[sameness] > 1
        if site.subject == "prose":
            found: Iterable[Likeness] = (_PROSE, _RECURS) if recurs else (_PROSE,)
        else:
            traits = _Traits(ledger, site)
            if traits.needs_same_edit:
                continue
            found = dict.fromkeys(traits.likenesses(recurs, new_signatures))
        for likeness in found:
            sharing[likeness].append(at)
    return {likeness: found for likeness, found in sharing.items() if len(found) >= FEWEST_ALIKE}


def families(sharing: Mapping[Likeness, Sequence[int]], among: Container[int]) -> Iterator[tuple[Likeness, list[int]]]:
    """The largest first, of those sites that are `among` the given."""
    sharing = {likeness: [at for at in found if at in among] for likeness, found in sharing.items()}
    queue = [(-len(found), at, key) for at, (key, found) in enumerate(sharing.items()) if len(found) >= FEWEST_ALIKE]
    heapq.heapify(queue)
    taken: set[int] = set()
    while queue:
        size, order, likeness = heapq.heappop(queue)
        free = [at for at in sharing[likeness] if at not in taken]
        if len(free) == -size:
            taken.update(free)
            yield likeness, free
        elif len(free) >= FEWEST_ALIKE:
            heapq.heappush(queue, (-len(free), order, likeness))


def needs_same_edit(ledger: Ledger, site: Site) -> bool:
    """A value or logic in product code. Among edits that are only like it, it would be parted from its feature."""
    return site.subject != "prose" and _Traits(ledger, site).needs_same_edit


def _with_new_signature(ledger: Ledger) -> set[Token]:
    """The functions that gain or lose a parameter, and those parameters."""
    names = set()
    for analysis in ledger.analyses.values():
        for each in analysis.outline:
            if each.added_parameters or each.removed_parameters:
                names |= {each.name.rpartition(".")[2], *each.added_parameters, *each.removed_parameters}
    return {name.encode() for name in names}


def _sameness(site: Site) -> Hashable:
    """Whole lines are the same edit only in the same surroundings, and so is a setting."""
    if site.subject != "lines":
        return frozenset([(edit.rewrite, edit.fact(Fact.LINES)) for edit in site.edits])
    return frozenset((edit.rewrite, edit.context or id(site)) for edit in site.edits)


class _Traits:
    """Of a site that is not prose."""

    def __init__(self, ledger: Ledger, site: Site) -> None:
        side, file, line, _ = site.start
        self.site, self.path = site, site.file
        self.language, rank = ledger.provenance(side, file, line)
        self.is_test, self.is_source = rank < Rank.EXAMPLE, rank == Rank.SOURCE
        self.has_grammar = ledger.analyses[file].has_code
        self.line = split(ledger.tokens(side, file)[line])
        self.gone, self.come = ({token for edit in site.edits for token in edit.rewrite[each]} for each in (OLD, NEW))
        self.changed = self.gone ^ self.come
        self.is_replaced = all(site.spans[0].on(each) for each in (OLD, NEW))
        self.is_logic = site.subject in ("code", "argument", "lines") and not self.changed.isdisjoint(OPERATORS | JUMPS)

    @property
    def needs_same_edit(self) -> bool:
        language, subject = language_of(self.path), self.site.subject
        if not self.is_source or subject == "type":
            return False
        code = [token for token in self.changed if not is_comment(token)]
        is_suppression = subject == "annotation" and pattern_of("suppression").match(b"".join(map(bare, self.line[1:])))
        if is_suppression or (self.changed and not code):
            return False
        if language.content == "data" or language.is_manifest:  # Text and versions, but no switch, mode or amount.
            solid = [token for token in self.line if bare(token).strip() and token[:1] != END]
            is_mode = self.is_replaced and solid[-2:-1] in ([b":"], [b"="]) and is_name(solid[-1]) and solid[-1] in code
            return (is_mode or any(is_value(token) and b"." not in token for token in code)) and not has_version(code)
        # Without a grammar for code, nothing tells a name from a value. With no token changed, the order has.
        if not (self.has_grammar and language.content == "code" and code) or subject in ("lines", "entry"):
            return True
        if any(is_value(token) or is_text(token) for token in code):
            return True
        if subject == "signature":
            return b"=" in code or not any(map(is_name, code))  # A default, or a modifier.
        swaps_constant = all(
            any(is_name(t) and _CONSTANT.fullmatch(t) for t in side) for side in (self.gone, self.come)
        )
        compares = (b"<" in code) != (b">" in code) or {b"<", b">"}.issuperset(code)
        return swaps_constant or compares or not _LOGIC.isdisjoint(code)

    def changes_behaviour(self, new_signatures: Container[Token]) -> bool:
        """It changes what product code does. An argument that only follows its function's new signature does not."""
        if not (self.is_source and self.has_grammar) or all(map(is_comment, self.changed)):
            return False
        if self.site.subject == "argument":
            return not any(token in new_signatures for token in self.line)
        return self.site.subject in ("code", "annotation")

    def likenesses(self, recurs: bool, new_signatures: Container[Token]) -> Iterator[Likeness]:
        subject = self.site.subject
        if self.is_test and subject in ("lines", "code", "argument", "text"):
            word = next(filter(has_words, self.line), b"")
            yield Likeness(("test", word), f"Lines of tests that start with {spell([word])}")
        if self.is_logic:  # An edit to logic is like another only if it is nearly the same.
            return
        if not (subject == "lines" and self.come):
            yield from self._by_names()
        if self.changes_behaviour(new_signatures):  # Like only those that bring or drop the same name.
            return
        callee = next((n for n, after in pairwise(self.line) if after == b"(" and is_distinctive(n)), None)
        if callee and self.is_replaced:
            yield Likeness(("call", callee), f"Calls of {spell([callee])}")
        yield from self._by_subject()
        if self.is_test and self.is_replaced:
            yield Likeness("tests", "Short edits to tests")
        if recurs:
            yield _RECURS

    def _by_names(self) -> Iterator[Likeness]:
        if sum(is_name(token) or is_value(token) for token in self.changed) <= MOST_WORDS:
            for verb, names in (("Use", self.come - self.gone), ("Stop using", self.gone - self.come)):
                yield from (
                    Likeness((verb, each), f"{verb} {spell([each])}") for each in sorted(distinctive_names(names))
                )
        if self.is_replaced:
            old, new = _parts(self.gone), _parts(self.come)
            for verb, parts in (("gain", new - old), ("lose", old - new)):
                yield from (Likeness((verb, part), f"Names that {verb} {spell([part])}") for part in sorted(parts))

    def _by_subject(self) -> Iterator[Likeness]:
        subject = self.site.subject
        calls = Likeness(("signature", self.language), "Signatures and arguments")
        only_values = self.is_replaced and all(is_text(token) or is_value(token) for token in self.changed)
        if only_values and (self.is_test or subject in ("entry", "text")):
            if all(_VERSION.fullmatch(bare(token)) for token in self.changed) and subject == "entry":
                yield Likeness("version", "Versions")
            yield Likeness(("values", self.path), f"Strings and values in {posixpath.basename(self.path)}")
            yield Likeness(("values", self.is_test), "Strings and values")
        if self.is_replaced and all(map(is_comment, self.changed)):
            yield Likeness("comments", "Comments beside code")
        match subject:
            case "type":
                yield from (Likeness(("type", self.language), "Types"), calls)
            case "signature" | "argument":
                yield calls
            case "entry":
                key = next(filter(is_name, self.line), b"")
                yield Likeness(("key", key, bool(self.gone), bool(self.come)), f"Entries for {spell([key])}")
                yield Likeness("entries", "Entries and fields")
            case "annotation":
                yield Likeness("annotations", "Annotations")
            case "import" | "prose" | "text" | "code" | "lines" | None:
                pass
            case _:
                assert_never(subject)


def _parts(tokens: set[Token]) -> set[bytes]:
    words = (word for token in tokens if is_name(token) for word in SUBWORD.findall(bare(token)))
    return {word.lower() for word in words if len(word) >= SHORTEST_PART}
