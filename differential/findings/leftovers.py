"""Names that a change takes away and head still has: dangling references, and the sites that a sweep missed."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

from differential.analyse.file import FileAnalysis
from differential.findings.dangling import broken_paths, dangling_references, gone_declarations
from differential.findings.finding import Finding, in_head
from differential.languages import language_of
from differential.languages.text import DECLARATION
from differential.model.change import Change, Codebase, Occurrence
from differential.model.classification import FilePolicy
from differential.model.proof import Site
from differential.model.tokens import bare
from differential.names.links import Linker
from differential.text import lazy, places_of

Renames = dict[str, tuple[str, int]]  # Each replaced name, with what it became and how often.

FEWEST_REPLACED = 5  # With fewer it is not clear that the name was meant to go.
SAME_SHARE = 0.8  # A name that became now one thing and now another was not renamed.
LEFT_SHARE = 0.2  # If more still stand, the name was meant to stay.
MOST_LEFT = 5  # The same, for a very large sweep.
MOST_SEARCHED = 40  # Names that are searched for, the most replaced first. Each costs a pass over head.

# In a string or a comment, only a compound is surely a name rather than a word.
_IDENTIFIER = re.compile(rb"(?:[\x01\x02\x07](?=\w*(?:_|[a-z][A-Z])))?[A-Za-z_]\w{3,}")
_HISTORY = lazy(r"(?i)(^|/)(change(s|log)|history|news|rel(ease)?[-_]?notes|releases|upgrad|migrat)[^/]*(/|$)")


class Leftovers:
    """One search of head serves both."""

    def __init__(
        self,
        change: Change,
        policies: Mapping[str, FilePolicy],
        sites: Sequence[Site],
        analyses: Mapping[str, FileAnalysis],
    ) -> None:
        self._change, self._policies = change, policies
        self._replaced = _replaced_names(change, policies, sites)
        declarations = {path: [side.declarations for side in each.versions] for path, each in analyses.items()}
        self._gone = gone_declarations(change.files, declarations)
        self.gone_names = list(dict.fromkeys(each.name for each in self._gone))
        self.words = list(self._replaced)

    def findings(self, codebase: Codebase, linker: Linker) -> list[Finding]:
        """After the linker has read the mentions of `gone_names`."""
        found = codebase.find_words(self.words)
        by_name = dangling_references(self._change.files, self._gone, linker.sources, linker.removed)
        for name, missed in _missed_sites(self._change, self._policies, self._replaced, found).items():
            told = by_name.setdefault(name, missed)
            places = {each.place for each in told}
            told += [told[0]._replace(place=each.place) for each in missed if each.place not in places]
        return [*(each for told in by_name.values() for each in told), *broken_paths(self._change, codebase)]


def _replaced_names(change: Change, policies: Mapping[str, FilePolicy], sites: Sequence[Site]) -> Renames:
    """Most names are ruled out by the changed files alone, which saves a search of the whole tree."""
    renames = _renames(site for site in sites if policies[site.file].role != "docs")
    files = zip(change.files.values(), policies.values(), strict=True)
    changed = [file.new.data for file, policy in files if policy.role != "docs" and not policy.generated]
    return {old: new for old, new in renames.items() if _stands_at_most(old, changed, 2 * _allowed(new[1]))}


def _missed_sites(
    change: Change, policies: Mapping[str, FilePolicy], renames: Renames, occurrences: Iterable[Occurrence]
) -> dict[str, list[Finding]]:
    """By the old name, which a sweep replaced nearly everywhere."""
    generated = {
        file.path for file, policy in zip(change.files.values(), policies.values(), strict=True) if policy.generated
    }
    places = [found for found in occurrences if found.word in renames]
    # A name that is kept as an alias still works, and a file that declares one may use it.
    aliased = {found.word for found in places if _is_alias(found, renames[found.word][0])}
    homes = {(found.word, found.path) for found in places if _declares(found)}
    left: dict[str, list[Occurrence]] = defaultdict(list)
    for found in places:
        explains = re.search(rf"\b{renames[found.word][0]}\b", found.text)
        is_meant = explains or found.word in aliased or (found.word, found.path) in homes
        is_a_word = found.word.isalpha() and found.word[1:].islower() and _is_text(found)
        if not (is_meant or is_a_word or found.path in generated or _HISTORY.search(found.path)):
            left[found.word].append(found)
    notices = {}
    for old, (first, *rest) in left.items():
        new, times = renames[old]
        if len(rest) < _allowed(times):
            message = f"still says {old}, which became {new} in {times} places"
            notices[old] = [
                Finding("missed_site", in_head(found.path, found.line), message, text=found.text)
                for found in (first, *rest)
            ]
    return notices


def _is_text(found: Occurrence) -> bool:
    is_comment = found.text.lstrip().startswith(("#", "//", "/*", "*"))
    return is_comment or language_of(found.path).content not in ("code", "data")


def _is_alias(found: Occurrence, new: str) -> bool:
    return bool(re.match(rf"(?:[a-z]+ )*{found.word} ?=[^=(]*\b{new}\b", found.text))


def _declares(found: Occurrence) -> bool:
    by_keyword = DECLARATION.match(found.text.encode())
    by_form = re.match(rf"\s*(?:[\w<>]+ )*{found.word} ?\([^()]*\) ?\{{", found.text)
    return bool(by_form or (by_keyword and by_keyword[1].decode() == found.word))


def _allowed(times: int) -> int:
    return min(MOST_LEFT, int(LEFT_SHARE * times))


def _renames(sites: Iterable[Site]) -> Renames:
    pairs = Counter(
        (bare(edit.old[0]).decode(), bare(edit.new[0]).decode())
        for site in sites
        for edit in site.edits
        if len(edit.old) == len(edit.new) == 1 and all(map(_IDENTIFIER.fullmatch, edit.old + edit.new))
    )
    renames: Renames = {}
    replaced = Counter(old for old, _ in pairs.elements())
    for (old, new), times in pairs.most_common(MOST_SEARCHED):
        if times >= max(FEWEST_REPLACED, SAME_SHARE * replaced[old]):
            renames.setdefault(old, (new, times))
    return renames


def _stands_at_most(name: str, texts: list[bytes], most: int) -> bool:
    places = (at for text in texts for at in places_of(name.encode(), text))
    return len(list(islice(places, most + 1))) <= most
