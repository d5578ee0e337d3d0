"""A plan's change as a series of steps, each from the state that the one before it left. See adrs/0010."""

import base64
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple

from differential.errors import DifferentialError
from differential.git.contents import Contents
from differential.git.limits import TOO_LARGE
from differential.git.listing import Pair, TreeEntry, list_changes
from differential.git.repository import Repository
from differential.model.change import ABSENT, Comparison, Texts
from differential.model.plan import File, Hunk, Plan
from differential.text import split_lines


class DiffLine(NamedTuple):
    sign: bytes  # A space, "-" or "+".
    text: bytes
    scope: str = ""


class FileStep(NamedTuple):
    """An entry has no id while only some of its file's hunks are applied."""

    old: TreeEntry
    new: TreeEntry
    lines: list[DiffLine] | None  # The whole file. None if the plan has no text of it.


def raw_paths(file: File) -> tuple[bytes, bytes]:
    new = base64.b64decode(file.path_base64) if file.path_base64 else file.path.encode()
    old = base64.b64decode(file.old_path_base64) if file.old_path_base64 else (file.old_path or "").encode()
    return old or new, new


class Series:
    """The plan records no modes, ids or binaries, so git is asked for them again."""

    def __init__(
        self, repository: Repository, plan: Plan, texts: Texts, staged: bool, blobs: Mapping[str, str | None] | None
    ) -> None:
        """`blobs` has what each path held when uncommitted work was planned."""
        self.repository, self.plan, self._texts = repository, plan, texts
        listing = list_changes(repository, Comparison(plan.source.base, plan.source.head, None, "", staged))
        self._hunks: dict[str, list[Hunk]] = defaultdict(list)
        for hunk in plan.hunks:
            self._hunks[hunk.path].append(hunk)
        listed = {pair.new.path: pair for pair in listing.pairs}
        self.files: dict[str, Pair] = {}  # Those that are still as they were planned.
        for file in plan.files:
            old, new = map(listed.get, raw_paths(file))
            if old and new and (blobs is None or self._is_as_planned(file, old, new, blobs)):
                self.files[file.path] = Pair(old.old, new.new, file.rename_similarity)
        if not plan.source.head:  # Files may have been written since, such as the one that this goes to.
            planned = {path for file in plan.files for path in raw_paths(file)}
            listing = listing._replace(pairs=[pair for pair in listing.pairs if pair.new.path in planned])
        self.listing = listing
        self.left_out: dict[str, str] = {}  # By path, the reason.
        for path, pair in self.files.items():
            if listing.unread.get(pair.new.id or "") == TOO_LARGE:
                self.leave_out(path, TOO_LARGE)

    def leave_out(self, path: str, reason: str) -> None:
        """No step will touch this file."""
        self.left_out[path] = reason
        sides = self.files[path].old.path, self.files[path].new.path
        self.listing = self.listing._replace(pairs=[pair for pair in self.listing.pairs if pair.new.path not in sides])

    def _is_as_planned(self, file: File, old: Pair, new: Pair, blobs: Mapping[str, str | None]) -> bool:
        has_mode_hunk = any(hunk.kind == "mode" for hunk in self._hunks[file.path])
        changes_mode = old.old.mode != new.new.mode and ABSENT not in (old.old.mode, new.new.mode)
        is_gone = old is new or old.new.mode == ABSENT
        return new.new.id == blobs[file.path] and has_mode_hunk == changes_mode and is_gone

    def contents(self) -> Contents:
        return Contents(self.repository, self.listing)

    def steps(self, parts: Sequence[Sequence[Hunk]], *, as_one_patch: bool = False) -> Iterator[list[FileStep]]:
        """For each part, what it does to each file. Hunks that cannot be parted go in one part."""
        if stale := [file.path for file in self.plan.files if file.path not in self.files]:
            raise DifferentialError(
                f"{stale[0]} has changed since the plan was made.", "Make the plan again with `differential plan`."
            )
        parts = [[hunk for hunk in part if hunk.path not in self.left_out] for part in parts]
        return self._steps(self._tied(parts, as_one_patch))

    def _steps(self, parts: list[dict[str, set[str]]]) -> Iterator[list[FileStep]]:
        done: dict[str, set[str]] = defaultdict(set)
        for part in parts:
            steps = []
            for path, chosen in part.items():
                pair, hunks = self.files[path], self._hunks[path]
                lines = None if _has_no_text(hunks) else _diff(hunks, self._texts[path], done[path], chosen)
                old = _state(pair, hunks, done[path])
                done[path] |= chosen
                steps.append(FileStep(old, _state(pair, hunks, done[path]), lines))
            yield steps

    def _tied(self, parts: Sequence[Sequence[Hunk]], as_one_patch: bool) -> list[dict[str, set[str]]]:
        """By path, the ids in each part. A tie goes where it is first read, so nothing new is among what is skipped."""
        place = {hunk.id: at for at, part in enumerate(parts) for hunk in part}
        in_the_way = _in_each_others_way(self.files)
        ties: dict[Hashable, list[Hunk]] = defaultdict(list)
        for path, hunks in self._hunks.items():
            old, new, _ = self.files[path]
            is_plain = all(entry.is_regular or entry.mode == ABSENT for entry in (old, new)) and not _has_no_text(hunks)
            # `git apply` removes files before it writes any, so an edit would bring back a path that goes later.
            is_removed = as_one_patch and new.mode == ABSENT and all(hunk.id in place for hunk in hunks)
            if path in in_the_way or is_removed or not is_plain:
                ties[path in in_the_way or path] += hunks
            elif as_one_patch and hunks[0].kind == "rename" and hunks[0].id in place:
                place[hunks[0].id] = min(place[hunk.id] for hunk in hunks if hunk.id in place)
        for hunks in ties.values():
            if asked := [(hunk.action != "read", place[hunk.id]) for hunk in hunks if hunk.id in place]:
                place |= dict.fromkeys((hunk.id for hunk in hunks), min(asked)[1])
        tied: list[dict[str, set[str]]] = [defaultdict(set) for _ in parts]
        for hunk in (*(hunk for part in parts for hunk in part), *self.plan.hunks):
            if hunk.id in place:
                tied[place[hunk.id]][hunk.path].add(hunk.id)
        return tied


def _has_no_text(hunks: Sequence[Hunk]) -> bool:
    return any(hunk.kind in ("binary", "not_analysed") for hunk in hunks)


def _in_each_others_way(files: Mapping[str, Pair]) -> set[str]:
    """A file that becomes a folder, or the reverse, and the files in that folder."""
    owners = {entry.path: path for path, pair in files.items() for entry in (pair.old, pair.new)}
    found = set()
    for name, path in owners.items():
        while name := name.rpartition(b"/")[0]:
            if name in owners:
                found |= {path, owners[name]}
    return found


def _state(pair: Pair, hunks: Sequence[Hunk], done: Collection[str]) -> TreeEntry:
    old, new, _ = pair
    if not done or len(done) == len(hunks):
        return new if done else old
    kinds = {hunk.kind for hunk in hunks if hunk.id in done}
    mode = new.mode if "mode" in kinds or old.mode == ABSENT else old.mode
    return TreeEntry(new.path if "rename" in kinds else old.path, mode, old.id if old.id == new.id else None)


def _diff(
    hunks: Sequence[Hunk], texts: tuple[bytes, bytes], done: Collection[str], chosen: Collection[str]
) -> list[DiffLine]:
    old, new = map(split_lines, texts)
    lines: list[DiffLine] = []
    at = 0
    for hunk in (hunk for hunk in hunks if hunk.size):
        old_start, old_stop, new_start, new_stop = hunk.span
        removed, added = old[old_start:old_stop], new[new_start:new_stop]
        lines += (DiffLine(b" ", text) for text in old[at:old_start])
        if hunk.id in chosen:
            lines += (DiffLine(b"-", text, hunk.scope or "") for text in removed)
            lines += (DiffLine(b"+", text, hunk.scope or "") for text in added)
        else:
            lines += (DiffLine(b" ", text) for text in (added if hunk.id in done else removed))
        at = old_stop
    lines += (DiffLine(b" ", text) for text in old[at:])
    return lines if all(not text or text.endswith(b"\n") for text in texts) else list(_ended(lines))


def _ended(lines: list[DiffLine]) -> Iterator[DiffLine]:
    """Between two steps, a last line with no newline may have another after it, and then it needs one."""
    lasts = [max((at for at, line in enumerate(lines) if line.sign != other), default=0) for other in (b"+", b"-")]
    for at, line in enumerate(lines):
        old, new = (line.text if at == last else line.text.removesuffix(b"\n") + b"\n" for last in lasts)
        if line.sign == b" " and old != new:
            yield from (DiffLine(b"-", old), DiffLine(b"+", new))
        else:
            yield line._replace(text=new if line.sign == b"+" else old)
