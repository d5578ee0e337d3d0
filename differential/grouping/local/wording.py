"""Names and places, cut to fit a label."""

import posixpath
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from differential.languages import LANGUAGES
from differential.text import shorten

LABEL_WIDTH = 42  # What the text view can give a label on an 80-column screen.
LONGEST_LABEL = 60  # A name is worth more whole than its row is worth short, up to here.
NAMED = 6  # How many things a description lists.
MAIN_SHARE = 0.8  # Files are "in" the deepest folder that holds this much of their changed lines.

# These say nothing of what they hold, so a neighbour in the path is named.
_PLAIN_FOLDERS = {"packages", "crates", "pkg", "src", "lib", "main", "test", "tests", "__tests__", "fixtures"}
_PLAIN_FOLDERS |= {"shared", "util", *(language.name for language in LANGUAGES if language.runtime == "jvm")}


def first_fitting(labels: Iterable[str], width: int = LABEL_WIDTH) -> str:
    """The labels come best first. If none fits, the shortest is taken."""
    labels = list(labels)
    return next((label for label in labels if len(label) <= width), shorten(min(labels, key=len), LONGEST_LABEL))


def listed(names: Sequence[str], most: int = NAMED) -> str:
    """Such as "a, b and c", or "a, b and 5 more"."""
    shown = [*names[:most], f"{len(names) - most:,} more"] if len(names) > most else list(names)
    return f"{', '.join(shown[:-1])} and {shown[-1]}" if len(shown) > 1 else "".join(shown)


def in_a_row(phrases: Sequence[str]) -> str:
    """Like `listed`, for phrases that may hold commas."""
    return "; ".join(phrases[:NAMED]) + f"; and {len(phrases) - NAMED:,} more" * (len(phrases) > NAMED)


def is_whole(words: str) -> bool:
    """Nothing was cut out of them, and each bracket and quote has its mate."""
    for side in words.split(" → "):
        is_paired = all(side.count(opening) == side.count(closing) for opening, closing in ("()", "[]", "{}"))
        if not is_paired or "…" in side or any(side.count(quote) % 2 for quote in '"`'):
            return False
    return True


def ranked(weights: Mapping[str, float]) -> list[str]:
    return sorted(weights, key=lambda name: (-weights[name], name))


def places(lines: Mapping[str, int]) -> list[str]:
    """Ways to say where some files are, fullest first, given each one's changed lines."""
    paths = ranked(lines)
    if len(paths) == 1:
        return [paths[0], posixpath.basename(paths[0])]
    folder = main_folder(lines)
    below: Counter[str] = Counter()
    for path in paths:
        if path.startswith(folder):
            below["".join(path.removeprefix(folder).partition("/")[:2])] += lines[path]
    inside = ranked(below)
    names = folder.split("/")[:-1]
    if not names or (_PLAIN_FOLDERS.issuperset(names) and inside[0].endswith("/")):
        return [*(listed(inside, most) for most in (3, 2, 1)), *filter(None, [folder])]
    telling = max((at for at, name in enumerate(names) if name not in _PLAIN_FOLDERS), default=0)
    cut = "…/" if telling else ""
    return [folder, f"{cut}{'/'.join(names[telling:])}/", f"{cut}{names[telling]}/"]


def one_place(lines: Mapping[str, int]) -> list[str]:
    """Ways to name the one file or folder that holds the lines. Empty if there is none."""
    return [place for place in places(lines) if " and " not in place and (len(lines) == 1 or main_folder(lines))]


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


def rename_labels(old: str, new: str) -> Iterator[str]:
    (_, old_name), (folder, new_name) = posixpath.split(old), posixpath.split(new)
    if old_name == new_name:
        yield from (f"Move {what} to {folder or '.'}/" for what in (old, old_name))
    else:
        yield from (f"Rename {old} to {new}", f"Rename {old_name} to {new_name}")
