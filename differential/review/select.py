"""From what the user typed to hunks of the plan, or to the place of a comment."""

import posixpath
import re
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Literal, NamedTuple

from differential.errors import UsageError
from differential.git.repository import Repository
from differential.globs import matcher
from differential.model.change import NEW
from differential.model.kinds import Side
from differential.model.plan import Hunk, Plan
from differential.review.comments import WHOLE_CHANGE, Place
from differential.review.files import Files

Kind = Literal["group", "class", "hunk", "path", "line"]

_HOW_TO_NAME = (
    "Give a group (g1), hunk (h0), changed path or PATH:LINE. For another change, run `differential plan RANGE`."
)
_HOW_TO_PLACE = "Give PATH:LINE, a hunk (h0) or a file. The comment's text goes after -m."
_ID = re.compile(r"([gch])(\d+)", re.IGNORECASE)
_LINES = re.compile(r"(.+):(\d{1,12})(?:-(\d{1,12}))?", re.DOTALL)
_KINDS: dict[str, tuple[Kind, str]] = {"g": ("group", "g"), "c": ("class", "C"), "h": ("hunk", "h")}


class Selection(NamedTuple):
    kind: Kind
    name: str  # As the plan spells it: "g3", "src/api", "src/api.py:88".
    hunks: list[Hunk]  # In the plan's order of hunks.


def select(files: Files, targets: Sequence[str]) -> list[Selection]:
    return [_select(files, target) for target in targets]


def _select(files: Files, target: str) -> Selection:
    """An id beats a file of that name, which is `./g1`."""
    plan = files.review.plan
    if found := _ID.fullmatch(target):
        kind, letter = _KINDS[found[1].lower()]
        name = letter + (found[2].lstrip("0") or "0")
        if hunks := _by_id(plan, kind, name):
            return Selection(kind, name, hunks)
    for path in _paths_named(target, files.repository):
        if selection := _by_place(plan, path):
            return selection
    if found:
        every = plan.groups if kind == "group" else plan.classes if kind == "class" else plan.hunks
        ids = [each.id for each in every]
        known = f"Its ids run from {ids[0]} to {ids[-1]}." if len(ids) > 1 else f"It has only {''.join(ids)}."
        hint = known if ids else "It is empty. Run `differential plan RANGE`."
        raise UsageError(f"The last plan, {plan.source.description}, has no {kind} {name}.", hint)
    hint = _guess(target, [file.path for file in plan.files]) or _HOW_TO_NAME
    raise UsageError(f"Nothing in the last plan, {plan.source.description}, is named '{target}'.", hint)


def place_named(files: Files, target: str | None, *, base: bool = False) -> Place:
    """Any file of the repository may be named, since a change can be wrong by what it leaves alone."""
    repository, plan = files.repository, files.review.plan
    if target is None:
        if base:
            raise UsageError("--base needs a line number.", "Give one as PATH:LINE.")
        return WHOLE_CHANGE
    if re.fullmatch(r"h\d+", target, re.IGNORECASE) and (found := _select(files, target)).kind == "hunk":
        [hunk] = found.hunks
        if hunk.old_count and (base or not hunk.new_count):
            return Place(hunk.path, hunk.old_start, hunk.old_start + hunk.old_count - 1, "base")
        return Place(hunk.path, hunk.new_start, hunk.new_start + hunk.new_count - 1) if hunk.size else Place(hunk.path)
    spellings: list[tuple[str, int | None, int | None]] = [(target, None, None)]
    if lines := _LINES.fullmatch(target):
        spellings = [(lines[1], int(lines[2]), int(lines[3] or lines[2])), *spellings]
    for name, line, last in spellings:
        for path in _paths_named(name, repository):
            path = path if path in files.planned else files.renamed.get(path, path)
            if path != "." and files.text(path, NEW) is not None:
                is_deleted = path in files.planned and files.planned[path].status == "deleted"
                side: Side = "base" if is_deleted or (base and line) else "head"
                return Place(path, line, last, side)
    name = spellings[0][0]
    hint = _guess(name, list(files.planned)) or _HOW_TO_PLACE
    raise UsageError(f"The last plan, {plan.source.description}, has no file '{name}'.", hint)


def _guess(name: str, paths: list[str]) -> str | None:
    near = [path for path in paths if path.endswith(f"/{name}")] or get_close_matches(name, paths, n=1)
    return f"Did you mean {near[0]}?" if near else None


def _paths_named(name: str, repository: Repository) -> list[str]:
    """What a typed path may mean: from where the user stands, as in git, or else from the top."""
    if Path(name).is_absolute():
        return list(filter(None, [_from_top(Path(name), repository.work_tree)]))
    folders = _from_top(repository.directory, repository.work_tree) or "", ""
    spellings = (name, name.replace("\\", "/")) if name else ()
    paths = (posixpath.normpath(posixpath.join(folder, each)) for folder in folders for each in spellings)
    return [path for path in dict.fromkeys(paths) if path.partition("/")[0] not in ("", "..")]


def _from_top(path: Path, work_tree: Path | None) -> str | None:
    if work_tree is None or not path.resolve().is_relative_to(work_tree.resolve()):
        return None
    return path.resolve().relative_to(work_tree.resolve()).as_posix()


def _by_id(plan: Plan, kind: Kind, name: str) -> list[Hunk]:
    if kind == "hunk":
        return [hunk for hunk in plan.hunks if hunk.id == name]
    classes = {name} if kind == "class" else {c for group in plan.groups if group.id == name for c in group.class_ids}
    return [hunk for hunk in plan.hunks if hunk.class_id in classes]


def _by_place(plan: Plan, place: str) -> Selection | None:
    if paths := _paths(plan, place):
        return Selection("path", place, [hunk for hunk in plan.hunks if hunk.path in paths])
    found = re.fullmatch(r"(.+):(\d{1,12})", place, re.DOTALL)
    hunks = [hunk for hunk in plan.hunks if hunk.path == found[1]] if found else []
    if not found or not hunks:
        return None
    line = int(found[2])
    # A line of head first. The views name a hunk that only removes by its line in the base.
    at = [hunk for hunk in hunks if hunk.new_start <= line < hunk.new_start + hunk.new_count] or [
        hunk for hunk in hunks if hunk.old_start <= line < hunk.old_start + hunk.old_count and not hunk.new_count
    ]
    if not at:
        nearest = min(hunks, key=lambda hunk: abs(hunk.new_start - line))
        start = nearest.new_start if nearest.new_count else nearest.old_start
        raise UsageError(
            f"Line {line} of {found[1]} is not changed.", f"The nearest hunk is {nearest.id}, at line {start}."
        )
    return Selection("line", place, at)


def _paths(plan: Plan, pattern: str) -> set[str]:
    """A file or a folder by its exact name, then a renamed file by its old name, then a glob."""
    paths = [file.path for file in plan.files]
    exact = {path for path in paths if pattern in (".", path) or path.startswith(f"{pattern}/")}
    named = exact or {file.path for file in plan.files if file.old_path == pattern}
    if named or not re.search(r"[*?\[]", pattern):
        return named
    try:
        return set(filter(matcher([pattern]), paths))
    except (UsageError, re.error):  # Not a glob after all, and so the name of nothing.
        return set()
