"""Work out contexts, which costs far more than finding edits, only for the sites whose edits recur."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from differential.edits.study import contexts_of
from differential.edits.traits import Names
from differential.evidence.ledger import Ledger
from differential.model.change import OLD
from differential.model.proof import Site
from differential.model.tokens import Token
from differential.similarity.tiers import Corpus


def find_contexts(ledger: Ledger) -> None:
    studies = ledger.studies
    lists = [ledger.sites, *(parts for study in studies.values() for parts in study.parts.values())]
    times = Counter(edit[:2] for sites in lists for site in sites for edit in site.edits)
    wanted: dict[int, list[tuple[list[Site], int]]] = defaultdict(list)
    for sites in lists:
        for at, site in enumerate(sites):
            if any(times[edit[:2]] > 1 for edit in site.edits) or _may_be_a_near_miss(site):
                sites[at] = site._replace(provenance=ledger.provenance(*site.start[:3]))
                wanted[site.new_file].append((sites, at))
    names = _names(ledger, {studies[file].language for file in wanted})
    questions = {file: ([sites[at] for sites, at in wanted[file]], names[studies[file].language]) for file in wanted}
    for file, answers in ledger.workers.ask(contexts_of, questions).items():
        for (sites, at), contexts in zip(wanted[file], answers, strict=True):
            edits = (edit._replace(context=each) for edit, each in zip(sites[at].edits, contexts, strict=True))
            sites[at] = sites[at]._replace(edits=tuple(edits))


def _may_be_a_near_miss(site: Site) -> bool:
    """All that ties `timeout=3000` to a sweep that adds `timeout=30` is its context."""
    return len(site.edits) == 1 and site.edits[0].form == "tokens" and not site.edits[0].old


def _names(ledger: Ledger, languages: Iterable[str]) -> dict[str, Names]:
    carried: dict[str, Corpus[Token]] = {language: Corpus(()) for language in languages}
    redeclared: dict[str, set[Token]] = defaultdict(set)
    for file, study in ledger.studies.items():
        if study.language in carried:
            carried[study.language].absorb(study.carried)
            changed, declarations = ledger.claims[file][OLD], study.versions[OLD].declarations
            redeclared[study.language] |= {found.name.encode() for found in declarations if found.head in changed}
    return {
        language: Names(
            frozenset(t for t in corpus.frequency if not corpus.is_rare(t)), frozenset(redeclared[language])
        )
        for language, corpus in carried.items()
    }
