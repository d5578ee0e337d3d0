"""Work out contexts, which costs far more than finding edits, only where edits recur."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from differential.analyse.edits.traits import Names
from differential.analyse.file import contexts_of
from differential.classify.ledger import Ledger
from differential.model.change import OLD
from differential.model.edit import Edit, Rewrite
from differential.model.proof import Site
from differential.model.tokens import Token
from differential.similarity.tiers import Corpus


def find_contexts(ledger: Ledger) -> None:
    sites = ledger.sites
    times = Counter(edit.rewrite for site in sites for edit in site.edits)
    places: dict[str, list[int]] = defaultdict(list)
    asked: dict[str, list[Site]] = defaultdict(list)
    for at, site in enumerate(sites):
        if edits := _needing_context(site, times, ledger.analyses[site.file].has_code):
            places[site.file].append(at)
            asked[site.file].append(site._replace(edits=edits, provenance=ledger.provenance_of(site.start)))
    names = _names(ledger, asked)
    questions = {file: (own, names[file]) for file, own in asked.items()}
    for file, answers in ledger.workers.ask(contexts_of, questions).items():
        for at, site, contexts in zip(places[file], asked[file], answers, strict=True):
            found = {id(edit): edit._replace(context=each) for edit, each in zip(site.edits, contexts, strict=True)}
            sites[at] = site._replace(edits=tuple([found.get(id(edit), edit) for edit in sites[at].edits]))


def _needing_context(site: Site, times: Mapping[Rewrite, int], has_code: bool) -> tuple[Edit, ...]:
    """In code, the context of an edit beside one that recurs tells whether its site is an odd one out."""
    recurring = tuple([edit for edit in site.edits if times[edit.rewrite] > 1])
    return site.edits if (recurring and has_code) or _may_be_a_near_miss(site) else recurring


def _may_be_a_near_miss(site: Site) -> bool:
    """All that ties `timeout=3000` to a sweep that adds `timeout=30` is its context."""
    return len(site.edits) == 1 and site.edits[0].form == "tokens" and not site.edits[0].old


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
