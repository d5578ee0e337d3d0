"""Precision and recall of callers, against the compilers of TypeScript, Go and Java.

    python -m bench.callers --clones DIR [--verdicts DIR]

It needs `node` with the `typescript` package on NODE_PATH, `go`, and `java` 17. Each program in bench/compilers/ is
given a checkout and some names, and prints every use of them with the lines of the declarations that it means. A line
is a true caller of a changed declaration if the compiler says so, and a false one if the compiler resolves the name
there to something else. Declarations, imports and what the compiler cannot resolve count for neither. Dependencies
are not installed, so that includes most uses of a third party's types.
"""

import hashlib
import subprocess
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from bench.corpus import Row, classified, git, option_parser, rows, scratch_repository
from differential.names.links import changed_declarations

COMPILERS = Path(__file__).with_name("compilers").resolve()
LANGUAGES = {
    "TypeScript": ((".ts", ".tsx"), ["node", COMPILERS / "uses.cjs"]),
    "Go": ((".go",), ["go", "run", COMPILERS / "uses.go"]),
    "Java": ((".java",), ["java", COMPILERS / "Uses.java"]),
}


def compiled(repository: Path, row: Row, command: list, words: list[str], verdicts: Path) -> list[list[str]]:
    """Rows of a name, the place of its use, and the places of what it means."""
    saved = verdicts / hashlib.sha256(repr((row.head, words)).encode()).hexdigest()
    if not saved.exists():
        with tempfile.TemporaryDirectory() as tree:
            git(repository, "read-tree", row.head)
            paths = git(repository, "ls-files", "-z", "*.ts", "*.tsx", "*tsconfig*.json", "*.go", "*go.mod", "*.java")
            git(repository, "--work-tree", tree, "checkout-index", "-z", "--stdin", stdin=paths)
            done = subprocess.run(
                [*command, Path(tree).resolve(), *words], stdout=subprocess.PIPE, check=True, cwd=COMPILERS
            )
        saved.write_bytes(done.stdout)
    return [line.split("\t") for line in saved.read_text().splitlines()]


def tally(options, row: Row) -> dict[str, Counter]:
    tallies = {}
    with scratch_repository(options.clones, row.repository) as repository:
        classification = classified(repository, row.base, row.head)
        for language, (suffixes, command) in LANGUAGES.items():
            homes, words = defaultdict(set), {}
            for each in changed_declarations(classification.classes.values()):
                is_code = each.path.endswith(suffixes) and classification.roles[each.path] == "source"
                if is_code and each.change.kind in ("function", "type") and each.change.name.endswith(each.word):
                    homes[each.symbol].add(f"{each.path}:{each.change.line + 1}")
                    words[each.symbol] = each.word
            if not words:
                continue
            meanings = defaultdict(lambda: defaultdict(set))
            for word, place, *meant in compiled(
                repository, row, command, sorted(set(words.values())), options.verdicts
            ):
                meanings[word][place].update(meant)
            counts = tallies[language] = Counter()
            for symbol, word in words.items():
                callers = classification.links[symbol].callers
                claimed = {f"{each.path}:{each.line}" for each in callers if each.usage != "override"}
                overrides = {f"{each.path}:{each.line}" for each in callers} - claimed
                for place in sorted(meanings[word].keys() - overrides):
                    is_true, is_claimed = bool(meanings[word][place] & homes[symbol]), place in claimed
                    counts[is_true, is_claimed] += 1
                    if options.verbose and is_true != is_claimed:
                        print(f"{row.name} {symbol[1]}: {'missed' if is_true else 'false'} {place}")
    return tallies


def report(name: str, counts: Counter) -> None:
    right, false, missed = counts[True, True], counts[False, True], counts[True, False]
    print(
        f"{name}: {right + missed:,} true callers, precision {right / max(right + false, 1):.1%}, "
        f"recall {right / max(right + missed, 1):.1%}; "
        f"every mention would be {(right + missed) / max(counts.total(), 1):.0%} right",
        flush=True,
    )


if __name__ == "__main__":
    parser = option_parser(__doc__)
    parser.set_defaults(corpus=Path(__file__).with_name("callers.tsv"))
    parser.add_argument("--verdicts", type=Path, help="a folder that keeps the compilers' answers for the next run")
    parser.add_argument("--verbose", action="store_true")
    options = parser.parse_args()
    totals = defaultdict(Counter)
    with tempfile.TemporaryDirectory() as scratch:
        options.verdicts = options.verdicts or Path(scratch)
        for row in rows(options):
            for language, counts in tally(options, row).items():
                report(f"{row.name}, {language}", counts)
                totals[language] += counts
    for language, counts in totals.items():
        report(language, counts)
