"""Damage real input at random, and check that it still gives a sound plan, or an error that a user is meant to see.

python -m bench.fuzz {languages,packages,groups} --clones DIR [--seconds N] [--first RUN]

Samples come from the fixtures, and from HEAD of every clone in DIR. The same clones and run number give the same input.
Skipped formatting is checked against an independent parser only for Python, JSON, TOML and YAML.
"""

import argparse
import ast
import json
import os
import re
import signal
import tomllib
import traceback
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from random import Random

import yaml

from bench.corpus import NoWarnings, git
from differential import pipeline
from differential.errors import DifferentialError
from differential.events import Events
from differential.findings.packages.formats import FORMATS, format_of
from differential.git.codebase import GitCodebase
from differential.git.repository import Repository
from differential.grouping.gate import offered_classes
from differential.grouping.kept import state_of
from differential.grouping.llm.handed import group_as_handed, read_groups
from differential.languages import LANGUAGES, language_of
from differential.model.change import Change, Comparison, Occurrence
from differential.model.plan import Plan
from differential.text import decode
from differential.views.first_screen import render_text
from differential.views.json import render_json
from differential.views.markdown import render_markdown
from tests.classify.planning import Planned, Texts
from tests.classify.test_format import cases
from tests.packages.samples import LOCKFILES, MANIFESTS, filled

JUNK = [*"(){}[],;:'\"`\\#<>$@=*/.-|^~0 \t\n\r\0é\u2028\ufeff\x1b", "/*", "*/", "//", '"""', "<<E\n", "${", "?>", ""]
JUNK += ["\\\n", "\\ud800", "<think>", "²", "9" * 5000, " " * 5000, "[" * 1500]
ODD_VALUES = ["null", "true", "0", "-1.5e999", "1979-05-27", '""', '" "', '"\\ud800"', "[]", "[[]]", "[0]", "{}"]
LAYOUT = [*"(),;'\"\\ \t\n\r\f", "", "", " ", "\n", "\n  ", "\\\n", "\r\n"]
FRESH = ["qzx_fresh", "QZX", "7919", *"!~^-+*&|?@%"]  # One that a sample lacks is put in, and must be shown.
# Parsers that share nothing with ours. Each gives what a text means, or fails.
READERS: dict[str, Callable[[bytes], object]] = {
    "python": lambda data: ast.dump(ast.parse(data)),
    "json": json.loads,
    "toml": lambda data: tomllib.loads(data.decode()),
    "yaml": lambda data: list(yaml.safe_load_all(data)),
}
WINDOW = 3000  # Characters of a source file. Cutting one short is damage too.
LAYOUT_WINDOW, LAYOUT_TRIES = 700, 20  # In one run. Few tries come near a fault, so they are short and many.
LARGEST_SAMPLE = 100_000  # Bytes. A larger lockfile only makes for fewer runs.
SAMPLES_A_CLONE = 20  # Of each kind.
SWEEP = 9  # Files with the same damage: enough for a short edit to be skipped.
HANG_SECONDS = 5  # Of processor time, for one run. Most take a hundredth of that.
WAIT_SECONDS = 60  # By the clock, since a worker that hangs takes none of this process's time.

Files = dict[str, str]
Samples = list[tuple[str, str]]  # Paths and texts.
Check = Callable[[Random], None]

_VALUE = re.compile(r'"[^"\n]*"|\[[^\[\]]*\]|\{[^{}]*\}|\d[\w.]*')


def damaged(text: str, random: Random) -> str:
    for _ in range(random.randint(1, 4)):
        text = random.choice([_with_junk, _with_junk, _with_lines_moved, _with_word_replaced])(text, random)
    return text


def _with_junk(text: str, random: Random, pieces: list[str] = JUNK) -> str:
    at = random.randrange(len(text) + 1)
    return text[:at] + random.choice(pieces) + text[at + random.randrange(3) :]


def _with_lines_moved(text: str, random: Random) -> str:
    """Or dropped, copied or indented."""
    lines = text.splitlines(keepends=True)
    at = random.randrange(len(lines) + 1)
    cut = slice(at, at + random.choice([1, 1, 3, 20]))
    run = lines[cut]
    lines[cut] = random.choice([[], [], run, ["  " + line for line in run]])
    at = random.randrange(len(lines) + 1)
    return "".join(lines[:at] + random.choice([[], run]) + lines[at:])


def _with_word_replaced(text: str, random: Random) -> str:
    old, new = random.choices(re.findall(r"\w+", text) or ["a"], k=2)
    return re.sub(rf"\b{old}\b", random.choice([new, new + "2"]), text, count=random.randrange(2))


def misshapen(text: str, random: Random) -> str:
    """Values take another's place or another type, which mostly leaves JSON and TOML well formed."""
    for _ in range(random.randint(1, 3)):
        pattern = random.choice([_VALUE, re.compile(r'"[^"\n]*"|\d+')])
        if values := list(pattern.finditer(text)):
            old, other = random.choices(values, k=2)
            new = random.choice([random.choice(ODD_VALUES), other[0], _with_junk(old[0], random)])
            text = text[: old.start()] + new + text[old.end() :]
    return text


class Searchable(Texts):
    def find_words(self, words: list[str]) -> list[Occurrence]:
        return [
            Occurrence(word, path, number, line)
            for path, text in sorted(self.after.items())
            for number, line in enumerate(text.split("\n"), 1)
            for word in words
            if word in line and re.search(rf"(?<!\w){re.escape(word)}(?!\w)", line)
        ]


def check_views(plan: Plan) -> None:
    json.loads(render_json(plan))
    for view in (render_markdown(plan), render_text(plan, width=100, colour=False)):
        assert not re.search(rb"[\0\x1b\r]", view.encode()), "a control character is shown"


def _window(samples: Samples, size: int, random: Random) -> tuple[str, str]:
    """Mostly a whole file, since one that is cut short has syntax errors, and then little is skipped."""
    drawn = random.choices(samples, k=4)
    path, text = next((each for each in drawn if len(each[1]) <= size), drawn[0])
    start = random.choice([0, text.rfind("\n", 0, random.randrange(len(text) + 1)) + 1]) * (len(text) > size)
    return path.rpartition("/")[2], text[start : start + size]


def check_layout(samples: Samples, random: Random) -> None:
    """What is skipped as layout means the same to another parser."""
    for _ in range(LAYOUT_TRIES):
        name, old = _window(samples, LAYOUT_WINDOW, random)
        while old and _meaning(name, old) is None:
            old = old[: old.rfind("\n", 0, -1) + 1]
        if gaps := list(re.finditer(r"""[\s,;()'"]+|(?=\W)|(?<=\W)""", old)):
            at = random.randint(*random.choice(gaps).span())
            new = old[:at] + random.choice(LAYOUT) + old[at + random.randrange(2) :]
            if _meaning(name, old) != _meaning(name, new):
                assert Planned({name: old}, {name: new}).whys != {"format"}, "a change of meaning is skipped"


def _meaning(path: str, text: str) -> str | None:
    with warnings.catch_warnings(action="ignore"), suppress(SyntaxError, ValueError, yaml.YAMLError):
        return repr(READERS[language_of(path).name](text.encode()))
    return None


def check_language(samples: Samples, random: Random) -> None:
    """A word or a sign that stands in one place only is shown, whether it comes or goes."""
    name, old = _window(samples, WINDOW, random)
    new = damaged(old, random)
    sign = random.choice([each for each in FRESH if each not in old + new] or ["qzx_fresher"])
    fresh = _with_junk(random.choice([new, new, old]), random, [f" {sign} ", sign])
    folder = random.choice(["src", "tests"])
    own, other, *sweep = (f"{folder}/{number}/{name}" for number in range(2 + SWEEP))
    before, after = random.choice(
        [
            ({own: old}, {own: fresh}),
            ({own: old, other: old}, {own: fresh, other: old}),  # An unchanged file uses its names.
            ({own: new}, {}),
            ({other: old}, {own: fresh}),  # A move.
            ({other: old}, {own: fresh, other: old}),  # A copy.
            (dict.fromkeys([own, *sweep], old), dict.fromkeys(sweep, new) | {own: fresh}),
        ]
    )
    side = random.choice(["new", "new", "old"])
    planned = Planned(*((before, after) if side == "new" else (after, before)), codebase=Searchable)
    if side == "new" or "removal" not in planned.whys:
        # The old line of an edit inside a move is drawn where the code lands.
        originals = [hunk.original for hunk in planned.classification.hunks if hunk.original and not hunk.evidence]
        drawn = b"".join(each.version.text(each.first, each.stop) for each in originals)
        is_drawn = side == "old" and sign.encode() in drawn
        assert is_drawn or not any(sign in line for line in planned.lines("skip", side)), f"{sign} is skipped"
    check_views(planned.plan)
    if spaces := list(re.finditer("(?<=[a-z]) (?=[A-Za-z])", old)):
        at = random.choice(spaces).start()
        assert Planned({own: old}, {own: old[:at] + old[at + 1 :]}).whys != {"format"}, "two words are joined unseen"


def check_packages(samples: Samples, neighbours: Files, random: Random) -> None:
    path, text = random.choice(samples)
    name = path.rpartition("/")[2] if format_of(path.rpartition("/")[2]) else path
    sound, broken = {name: text}, {name: random.choice([damaged, misshapen, misshapen])(text, random)}
    sides = random.choice([(sound, broken), (broken, sound), ({}, broken), (broken, {})])
    # Beside it, the other files of its ecosystem change or stay.
    beside = dict(random.sample(sorted(neighbours.items()), min(len(neighbours), random.randrange(3))))
    versions = [("1.9.0", "3.1.0"), random.choice([("1.9.0", "3.1.0"), ("2.0.0", "3.0.7")])]
    before, after = (filled(beside, *each) | side for each, side in zip(versions, sides, strict=True))
    plan = Planned(before, after).plan
    for place in (place for package in plan.packages for place in package.locations if place.line):
        assert place.line <= after[place.path].count("\n") + 1, "a package's line is not in its file"
    check_views(plan)


@cache
def _change_to_group() -> Planned:
    return Planned({}, {f"m{n}.py": f"def step_{n}(a):\n" + f"    a = call_{n}(a)\n" * n for n in range(1, 7)})


def check_groups(damage: Callable[[str, Random], str], random: Random) -> None:
    classification = _change_to_group().classification
    offered = offered_classes(classification)
    ids = random.sample([shape.id for shape in offered], len(offered))
    words = {"description": "Adds steps.", "reason": "They are new."}
    groups = [
        {"label": f"Part {n}", **words, "effort": random.choice(["skim", "close"]), "classes": ids[n::3]}
        for n in range(3)
    ]
    text = json.dumps({"state": state_of(offered), "groups": groups}, indent=random.choice([None, 2]))
    text = damage(random.choice(["%s", "%s", "Here:\n```json\n%s\n```\n", "<think>[{}]</think>%s"]) % text, random)
    data = text.encode(random.choice(["utf-8", "utf-8", "utf-8-sig", "utf-16", "utf-32", "latin-1"]), "replace")
    try:
        state, handed = read_groups(data[: random.choice([None] * 9 + [random.randint(0, len(data))])], "groups.json")
        grouping = group_as_handed(
            offered, classification, state=state, proposal=handed, name="groups.json", strict=False, events=Events()
        )
    except DifferentialError:
        return
    check_views(pipeline.planned(classification, grouping, NoWarnings()))  # It checks that each hunk is in one group.


def samples_by_kind(clones: Path, fixed: Samples, kind_of: Callable[[str], str | None]) -> dict[str, Samples]:
    found = defaultdict(list)
    for path, text in [*fixed, *(sample for clone in _clones_in(clones) for sample in _sampled(clone, kind_of))]:
        if kind := kind_of(path):
            found[kind].append((path, text))
    return found


def _clones_in(clones: Path) -> list[Path]:
    return sorted(head.parent for glob in ("*/HEAD", "*/*/HEAD") for head in clones.glob(glob) if head.is_file())


def _sampled(clone: Path, kind_of: Callable[[str], str | None]) -> Iterator[tuple[str, str]]:
    paths = defaultdict(list)
    for path in decode(git(clone, "--git-dir=.", "ls-tree", "-r", "-z", "--name-only", "HEAD")).split("\0"):
        if kind := kind_of(path):
            paths[kind].append(path)
    chosen = {path for each in paths.values() for path in Random(0).sample(each, min(len(each), SAMPLES_A_CLONE))}
    for version in GitCodebase(Repository.open(clone), Change(Comparison("HEAD", "HEAD", None, ""), {})).base_files(
        chosen.__contains__
    ):
        if len(version.data) <= LARGEST_SAMPLE:
            yield version.path, decode(version.data)


def _name_missing(kinds: set[str]) -> None:
    if kinds:
        print(f"No samples of {', '.join(sorted(kinds))}")


def language_checks(clones: Path) -> dict[str, Check]:
    def kind_of(path: str) -> str | None:
        return type(language).__name__ if (language := language_of(path)) in LANGUAGES else None

    written = [case.values for name in ("format.txt", "meaning.txt") for case in cases(name)]
    found = samples_by_kind(clones, [each for sides in written for files in sides for each in files.items()], kind_of)
    _name_missing({type(language).__name__ for language in LANGUAGES} - found.keys())
    checks: dict[str, Check] = {kind: partial(check_language, samples) for kind, samples in found.items()}
    return checks | {f"{name.title()} layout": partial(check_layout, found[name.title()]) for name in READERS}


def package_checks(clones: Path) -> dict[str, Check]:
    def kind_of(path: str) -> str | None:
        return f"{format.ecosystem}.{format.parser}" if (format := format_of(path)) else None

    written = [each for files in (MANIFESTS, *LOCKFILES.values()) for each in files.items()]
    found = samples_by_kind(clones, [(path, filled({0: text}, "1.9.0", "3.1.0")[0]) for path, text in written], kind_of)
    _name_missing({f"{format.ecosystem}.{format.parser}" for format in FORMATS} - found.keys())
    neighbours: dict[str, Files] = defaultdict(dict)
    for path, text in written:
        neighbours[str(kind_of(path)).partition(".")[0]][path] = text
    return {kind: partial(check_packages, each, neighbours[kind.partition(".")[0]]) for kind, each in found.items()}


def group_checks(_clones: Path) -> dict[str, Check]:
    return {damage.__name__: partial(check_groups, damage) for damage in (damaged, misshapen)}


SUBJECTS = {"languages": language_checks, "packages": package_checks, "groups": group_checks}


def _hang(*_: object) -> None:
    raise AssertionError("it hangs")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("subject", choices=SUBJECTS)
    parser.add_argument("--clones", type=Path, required=True, help="a folder of clones")
    parser.add_argument("--seconds", type=float, default=180, help="of processor time; with 0, one run is made")
    parser.add_argument("--first", type=int, default=0, help="the number of the first run")
    options = parser.parse_args()
    checks = sorted(SUBJECTS[options.subject](options.clones).items())
    runs, faults = Counter[str](), Counter[str]()
    signal.signal(signal.SIGVTALRM, _hang)
    signal.signal(signal.SIGALRM, _hang)
    deadline = sum(os.times()[:4]) + options.seconds
    with suppress(KeyboardInterrupt):
        while not runs or sum(os.times()[:4]) < deadline:
            run = options.first + runs.total()
            kind, check = checks[run % len(checks)]
            runs[kind] += 1
            signal.setitimer(signal.ITIMER_VIRTUAL, HANG_SECONDS)
            signal.alarm(WAIT_SECONDS)
            try:
                check(Random(run))
            except Exception as error:
                faults[kind] += 1
                places = [f"{Path(at.filename).name}:{at.lineno}" for at in traceback.extract_tb(error.__traceback__)]
                print(f"run {run}, {kind}, {' '.join(places[-3:])}: {error!r:.200}", flush=True)
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            signal.alarm(0)
    for kind, number in runs.items():
        print(f"{kind:24}{number:8,} runs{faults[kind]:5} faults")
    print(f"{runs.total():,} runs, {faults.total()} faults")
    raise SystemExit(bool(faults))


if __name__ == "__main__":
    main()
