"""How many notices are worth a look, and how many planted mistakes get one.

    python -m bench.notices --clones DIR [--corpus FILE]            joins what is raised with notices.tsv
    python -m bench.notices --clones DIR [--corpus FILE] --plant    plants one mistake of each kind in each change

notices.tsv has a model-labelled verdict for each notice. One that it lacks is printed as a row to be judged.
"""

import argparse
import re
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from random import Random
from statistics import median
from typing import NamedTuple

from bench.corpus import Row, classified, git, option_parser, read, rows, scratch_repository
from bench.mistakes import MISTAKES, Mistake, fill
from differential.model.plan import Notice
from differential.model.proof import Rank
from differential.policy.roles import rank_of, role_of
from differential.text import printable

VERDICTS = Path(__file__).with_name("notices.tsv")
FILES_TRIED = 8  # For one mistake in one change.
NEAR = 6  # Lines between a mistake and a notice that is about it.


class Plant(NamedTuple):
    mistake: Mistake
    path: str
    line: int
    text: str  # All of the file.
    name: str  # What it renames.

    def is_told_by(self, notice: Notice) -> bool:
        if notice.kind != self.mistake.kind:
            return False
        if self.name:
            return f" {self.name}," in notice.message
        return any(at.path == self.path and abs((at.line or 0) - self.line) <= NEAR for at in (notice, *notice.also_at))


def raised(options: argparse.Namespace, row: Row) -> list[Notice]:
    with scratch_repository(options.clones, row.repository) as directory:
        return list(classified(directory, row.base, row.head).notices)


def report_verdicts(changes: list[Row], notices: list[list[Notice]]) -> None:
    judged = {
        tuple(row[:4]): row[4] for row in (line.split("\t") for line in VERDICTS.read_text("utf-8").splitlines()[1:])
    }
    verdicts: Counter[tuple[str, str]] = Counter()
    for row, found in zip(changes, notices, strict=True):
        for notice in found:
            key = row.name, notice.kind, f"{notice.path}:{notice.line or ''}", notice.message
            verdicts[notice.kind, judged.get(key, "unjudged")] += 1
            if key not in judged:
                print(*key, "unjudged", printable(notice.text or ""), sep="\t")
    for kind in sorted({kind for kind, _ in verdicts}):
        print(
            f"{kind}:", ", ".join(f"{n} {verdict}" for (each, verdict), n in sorted(verdicts.items()) if each == kind)
        )
    worth = sum(n for (_, verdict), n in verdicts.items() if verdict == "worth")
    print(f"{worth} of {verdicts.total()} notices are worth a look, in {len(changes)} changes")
    print(f"The median change has {median(map(len, notices)):g}, and the most is {max(map(len, notices))}")


def plants(directory: Path, row: Row, random: Random) -> Iterator[Plant]:
    """One of each kind, each in a file of its own: a changed file if there is one that suits."""
    changed = {file.path for file in read(directory, row.base, row.head).files.values()}
    in_base = set(git(directory, "ls-tree", "-r", "--name-only", row.base).decode().splitlines())
    paths = git(directory, "ls-tree", "-r", "--name-only", row.head).decode().splitlines()
    paths = sorted(random.sample(paths, len(paths)), key=lambda path: path not in changed)
    done: set[str] = set()
    for mistake in random.sample(MISTAKES, len(MISTAKES)):
        suited = [path for path in paths if path in in_base and path not in done and _suits(mistake, path)]
        for path in suited[:FILES_TRIED] if mistake.kind not in done else ():
            if plant := _plant(directory, row, mistake, path, random):
                done |= {path, mistake.kind}
                yield plant
                break


def _suits(mistake: Mistake, path: str) -> bool:
    if not re.search(mistake.paths, path):
        return False
    if mistake.kind == "weakened_test":
        return role_of(path) == "test" or path.endswith(".rs")
    return rank_of(path) == Rank.SOURCE


def _plant(directory: Path, row: Row, mistake: Mistake, path: str, random: Random) -> Plant | None:
    text, before = (git(directory, "show", f"{at}:{path}").decode(errors="replace") for at in (row.head, row.base))
    # Only what the base had can be weakened or renamed.
    places = [found for found in re.finditer(mistake.old, text, re.MULTILINE) if found[0] in before]
    for found in random.sample(places, min(len(places), FILES_TRIED)):
        line = text.count("\n", 0, found.start()) + 1
        if mistake.kind == "weakened_test" and role_of(path) != "test" and "#[test]" not in text[: found.start()]:
            continue
        if mistake.kind != "dangling_reference":
            new = fill(found.expand(mistake.new), random)
            return Plant(mistake, path, line, text[: found.start()] + new + text[found.end() :], "")
        if _is_called_elsewhere(directory, row.head, mistake, path, name := found[1]):
            return Plant(mistake, path, line, re.sub(rf"\b{name}\b", name + "Checked", text), name)
    return None


def _is_called_elsewhere(directory: Path, head: str, mistake: Mistake, path: str, name: str) -> bool:
    """And it is declared once, so that the call can hardly mean another."""
    hits = git(directory, "grep", "-w", "-F", name, head, "--", f"*{Path(path).suffix}").decode(errors="replace")
    lines = [hit.split(":", 2)[1:] for hit in hits.splitlines() if hit.count(":") > 1]
    declares = re.compile(rf"\b(?:def|fn|fun|function|func(?: \(.*\))?) {name}\b|^\s*(?:\w[\w<>]* )+{name}\(.*[^;]$")
    calls = (at for at, text in lines if re.search(rf"^[^#/*\"']*\b{name}\(", text) and not declares.search(text))
    return sum(bool(declares.search(text)) for _, text in lines) == 1 and any(at != path for at in calls)


def caught(options: argparse.Namespace, row: Row) -> list[tuple[Plant, bool]]:
    with scratch_repository(options.clones, row.repository) as directory:
        planted = list(plants(directory, row, Random(f"{options.seed} {row.head}")))
        git(directory, "read-tree", row.head)
        for plant in planted:
            blob = git(directory, "hash-object", "-w", "--stdin", stdin=plant.text.encode()).decode().strip()
            git(directory, "update-index", "--cacheinfo", f"100644,{blob},{plant.path}")
        author = ("-c", "user.name=bench", "-c", "user.email=bench@example.invalid")
        head = git(directory, *author, "commit-tree", git(directory, "write-tree").decode().strip(), "-m", "Mistakes")
        notices = classified(directory, row.base, head.decode().strip()).notices
    return [(plant, any(map(plant.is_told_by, notices))) for plant in planted]


def report_plants(changes: list[Row], results: list[list[tuple[Plant, bool]]]) -> None:
    for row, found in zip(changes, results, strict=True):
        for (mistake, path, line, text, _), _ in (each for each in found if not each[1]):
            shown = text.split("\n")[line - 1].strip()[:100]
            print(f"missed {mistake.kind} ({mistake.name}) in {row.name} at {path}:{line}: {shown}")
    for kind in dict.fromkeys(mistake.kind for mistake in MISTAKES):
        if own := [(plant, told) for found in results for plant, told in found if plant.mistake.kind == kind]:
            hits, suffixes = sum(told for _, told in own), {Path(plant.path).suffix for plant, _ in own}
            print(f"{kind}: {hits} of {len(own)} caught ({hits / len(own):.0%}), in {len(suffixes)} kinds of file")


def main() -> None:
    parser = option_parser(__doc__)
    parser.add_argument("--plant", action="store_true")
    parser.add_argument("--seed", default="0")
    options = parser.parse_args()
    changes = rows(options)
    with ProcessPoolExecutor() as pool:
        if options.plant:
            report_plants(changes, list(pool.map(partial(caught, options), changes)))
        else:
            report_verdicts(changes, list(pool.map(partial(raised, options), changes)))


if __name__ == "__main__":
    main()
