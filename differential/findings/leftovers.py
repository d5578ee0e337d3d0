"""Names that a change takes away and head still has: one search serves dangling references and missed sites."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from differential.analyse.file import FileAnalysis
from differential.analyse.workers import Workers
from differential.findings.dangling import dangling_references, gone_declarations, worth_searching
from differential.findings.missed import missed_sites, replaced_names
from differential.findings.relative_paths import broken_paths
from differential.model.change import Change, Codebase
from differential.model.classification import FilePolicy
from differential.model.plan import Notice
from differential.model.proof import Site


class Leftovers:
    def __init__(
        self,
        change: Change,
        policies: Mapping[str, FilePolicy],
        sites: Sequence[Site],
        analyses: Mapping[str, FileAnalysis],
    ) -> None:
        self._change, self._policies = change, policies
        self._replaced = replaced_names(change, policies, sites)
        declarations = {path: [side.declarations for side in each.versions] for path, each in analyses.items()}
        self._gone = gone_declarations(change.files, declarations)
        self.words = [*self._replaced, *worth_searching(self._gone)]

    def notices(self, codebase: Codebase, workers: Workers) -> list[Notice]:
        found = codebase.find_words(self.words)
        notices = dangling_references(self._change.files, self._gone, found, codebase, workers)
        for name, missed in missed_sites(self._change, self._policies, self._replaced, found).items():
            told = notices.setdefault(name, missed)
            others = [place for place in missed.places if place not in told.places]
            notices[name] = replace(told, also_at=[*told.also_at, *others])
        return [*notices.values(), *broken_paths(self._change, codebase)]
