"""Lines whose layout alone changes."""

from differential.classify.ledger import Claim, ClassDraft, Ledger
from differential.model.proof import Format, SortedImports, lines_of


def claim_format(ledger: Ledger) -> None:
    draft = ClassDraft("format", "Formatting", "The syntax and the values of literals are the same on both sides.")
    for site in ledger.sites:
        if not site.edits and ledger.site_is_free(site):
            ledger.claim_site(site, draft, Format(site))
    for file, analysis in ledger.analyses.items():
        claim = Claim(draft, SortedImports(file, tuple(analysis.sorted_imports)))
        for lines in lines_of(file, file, tuple(analysis.sorted_imports)):
            claims = ledger.claims[file][lines.side]
            claims.update({line: claim for line in lines.numbers if line in claims})


def claim_blank_lines(ledger: Ledger) -> None:
    """Blank lines that are left between claims go with the claim beside them, rather than stand as hunks."""
    for file in ledger.open_files:
        for side, claims in enumerate(ledger.claims[file]):
            tokens = ledger.tokens(side, file)
            if not (any(claims.values()) and b"" in tokens.values()):
                continue
            for lines, claim in list(ledger.runs(side, file)):
                neighbour = claims.get(lines.first - 1) or claims.get(lines.stop)
                may_join = neighbour and not (claim or neighbour.listed or neighbour.original)
                if may_join and not any(tokens[line] for line in lines.numbers):
                    ledger.claim(lines, neighbour)
