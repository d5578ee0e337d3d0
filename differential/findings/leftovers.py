"""Names that a change takes away and head still has: one search serves dangling references and missed sites."""

from collections.abc import Mapping, Sequence

from differential.analyse.file import FileAnalysis
from differential.findings.dangling import dangling_references, gone_declarations
from differential.findings.finding import Finding
from differential.findings.missed import missed_sites, replaced_names
from differential.findings.relative_paths import broken_paths
from differential.model.change import Change, Codebase
from differential.model.classification import FilePolicy
from differential.model.proof import Site
from differential.names.links import Linker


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
        self.gone_names = list(dict.fromkeys(each.name for each in self._gone))
        self.words = list(self._replaced)

    def findings(self, codebase: Codebase, linker: Linker) -> list[Finding]:
        """After the linker has read the mentions of `gone_names`."""
        found = codebase.find_words(self.words)
        by_name = dangling_references(self._change.files, self._gone, linker.sources, linker.removed)
        for name, missed in missed_sites(self._change, self._policies, self._replaced, found).items():
            told = by_name.setdefault(name, missed)
            places = {each.place for each in told}
            told += [told[0]._replace(place=each.place) for each in missed if each.place not in places]
        return [*(each for told in by_name.values() for each in told), *broken_paths(self._change, codebase)]
