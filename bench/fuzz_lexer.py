"""Damage real files at random, and check that each still gives a plan in which the damage is read.

python -m bench.fuzz_lexer --clones DIR [--seconds N]
"""

import time
from random import Random

from bench.corpus import classified, option_parser, rows, scratch_repository
from differential.languages import language_of
from tests.evidence.planning import Planned

JUNK = [*"(){}[],;:'\"`\\#<>$@\t\n\r\0é\u2028", "/*", "*/", "//", '"""', "<<E\n", "${", "?>", "\\\n", ""]
FRESH = " qzx_fresh "
WINDOW = 3000  # Characters of a file. Cutting one short is damage too.


def damaged(text: str, random: Random) -> str:
    for piece in [*random.choices(JUNK, k=random.randrange(5)), FRESH]:
        at = random.randrange(len(text) + 1)
        text = text[:at] + piece + text[at + random.randrange(3) :]
    return text


def main() -> None:
    parser = option_parser(__doc__)
    parser.add_argument("--seconds", type=int, default=180)
    options = parser.parse_args()
    samples = []
    for row in rows(options)[::2]:
        with scratch_repository(options.clones, row.repository) as directory:
            files = classified(directory, row.base, row.head).change.files
        samples += [
            (f.path, f.new.data.decode(errors="replace")) for f in files if language_of(f.path, f.new.data).grammar
        ]
    runs, faults, deadline = 0, 0, time.monotonic() + options.seconds
    while time.monotonic() < deadline:
        random = Random(runs := runs + 1)
        path, text = random.choice(samples)
        start = random.choice([0, random.randrange(len(text) + 1)])
        before = text[start : start + WINDOW]
        try:
            planned = Planned({path: before}, {path: damaged(before, random)})
            assert not any(FRESH.strip() in line for line in planned.lines("skip", "new")), "a new word is skipped"
        except Exception as error:
            faults += 1
            print(f"run {runs}, {path}: {error!r}")
    print(f"{runs:,} runs, {faults} faults")


if __name__ == "__main__":
    main()
