"""Names and places, cut to fit a label."""

import posixpath
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate

from differential.languages import LANGUAGES
from differential.model.kinds import LABEL_WIDTH

NAMED = 6  # How many things a description lists.
MAIN_SHARE = 0.8  # Files are "in" the deepest folder that holds this much of their changed lines.
MOST_NAMES = 3  # In a label.

# These say nothing of what they hold, so what is in them is named.
PLAIN_FOLDERS = {"packages", "crates", "pkg", "src", "source", "sources", "lib", "include", "main", "internal", "app"}
PLAIN_FOLDERS |= {"t", "test", "tests", "__tests__", "spec", "fixtures", "docs", "doc", "documentation"}
PLAIN_FOLDERS |= {"shared", "util", "utils", "com", "org"}
PLAIN_FOLDERS |= {*(language.name for language in LANGUAGES if language.runtime == "jvm")}


def first_fitting(labels: Iterable[str], width: int = LABEL_WIDTH) -> str:
    """The labels come best first. If none fits, the shortest is taken whole."""
    tried = []
    for label in labels:
        if len(label) <= width:
            return label
        tried.append(label)
    return min(tried, key=len)


def listed(names: Sequence[str], most: int = NAMED) -> str:
    """Such as "a, b and c", or "a, b and 5 more"."""
    shown = [*names[:most], f"{len(names) - most:,} more"] if len(names) > most else list(names)
    return f"{', '.join(shown[:-1])} and {shown[-1]}" if len(shown) > 1 else "".join(shown)


def leading(names: Sequence[str], most: int = MOST_NAMES) -> Iterator[str]:
    """The first few as a phrase, then ever fewer."""
    return (listed(names[:number]) for number in range(min(most, len(names)), 0, -1))


def ranked(weights: Mapping[str, float]) -> list[str]:
    return sorted(weights, key=lambda name: (-weights[name], name))


def places(lines: Mapping[str, int]) -> list[str]:
    """Ways to say where most of some lines are, best first, given those of each file. Empty if they are all over."""
    if len(lines) == 1:
        return [*lines, posixpath.basename(min(lines))]
    folder = main_folder(lines)
    modules: Counter[str] = Counter()
    for path, size in lines.items():
        *folders, name = path.removeprefix(folder).split("/")
        modules[next((each + "/" for each in folders if each.lower() not in PLAIN_FOLDERS), name)] += size
    largest = ranked(modules)[:MOST_NAMES]
    held = accumulate(modules[name] for name in largest)
    few = [listed(largest[:number]) for number, size in enumerate(held, 1) if size >= MAIN_SHARE * modules.total()]
    own = [name + "/" for name in folder.split("/")[:-1] if name.lower() not in PLAIN_FOLDERS][-1:]
    return few[:1] + own


def placed(words: str, lines: Mapping[str, int], preposition: str = "in") -> list[str]:
    """With a place, and then without."""
    return [*(f"{words} {preposition} {place}" for place in places(lines)), words]


def main_files(lines: Mapping[str, int]) -> Iterator[str]:
    """The largest files by name, for a label that has nothing else to name."""
    return iter(places(lines)) if len(lines) == 1 else leading(file_names(lines), 2)


def whole_files(verb: str, preposition: str, lines: Mapping[str, int]) -> Iterator[str]:
    """Such as "Remove old.py", or "Remove 5 files from old/"."""
    if len(lines) > 2:
        folders = (place for place in places(lines) if place.endswith("/"))
        yield from (f"{verb} {len(lines):,} files {preposition} {folder}" for folder in folders)
    yield from (f"{verb} {names}" for names in main_files(lines))


def main_folder(lines: Mapping[str, int]) -> str:
    """With its last slash, or empty."""
    held: Counter[str] = Counter()
    for path, size in lines.items():
        while path := path.rpartition("/")[0]:
            held[path + "/"] += size
    enough = MAIN_SHARE * sum(lines.values())
    return max((folder for folder, size in held.items() if size >= enough), key=len, default="")


def file_names(lines: Mapping[str, int]) -> list[str]:
    """Largest first, each by its path if its name alone would not tell it from another."""
    names = Counter(map(posixpath.basename, lines))
    return [path if names[name := posixpath.basename(path)] > 1 else name for path in ranked(lines)]
