"""Work out contexts, which costs far more than finding edits, only where edits recur."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from differential.analyse.edits.traits import Names
from differential.analyse.file import contexts_of
from differential.classify.ledger import Ledger
from differential.model.change import OLD
from differential.model.edit import Rewrite
from differential.model.proof import Site
from differential.model.tokens import Token
from differential.similarity.tiers import Corpus


def find_contexts(ledger: Ledger) -> None:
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
    recurs = [times[edit.rewrite] > 1 for edit in site.edits]
    if all(recurs) or (any(recurs) and ledger.analyses[site.file].has_code):
        return bool(recurs)
    # All that ties `timeout=3000` to a sweep that adds `timeout=30` is its context.
    only_adds = len(site.edits) == 1 and site.edits[0].form == "tokens" and not site.edits[0].old
    return only_adds and ledger.policies[site.file].role in ("source", "test")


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
