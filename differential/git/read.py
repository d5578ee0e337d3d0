"""Read: from a comparison to the change, as plain values. See spec/reading.md."""

import os
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from differential import values
from differential.cache import NO_CACHE, Cache
from differential.git import limits
from differential.git.blobs import blob_headers, read_blobs
from differential.git.contents import Contents
from differential.git.history import history_of, list_commits
from differential.git.line_diff import Difference, compare, spans_between
from differential.git.listing import Pair, PathListing, TreeEntry, diff_command, list_changes
from differential.git.renames import LEAST_SIMILARITY, edited_renames, exact_renames
from differential.git.repository import Repository, scratch_folder
from differential.model.change import ABSENT, Change, Comparison, FileChange, Span, Status, Version
from differential.text import decode

_RENAMES_CUT_SHORT = "Not every added file was compared with every deleted one, so a rename may be listed as both."

_ATTRIBUTES = ("linguist-generated", "gitlab-generated")


def read_change(
    repository: Repository, comparison: Comparison, paths: Sequence[str] = (), cache: Cache = NO_CACHE
) -> Change:
    return read_listed(repository, list_changes(repository, comparison, paths), cache)


def read_listed(repository: Repository, listing: PathListing, cache: Cache = NO_CACHE) -> Change:
    """The costly half of reading: contents, renames, line diffs and commits."""
    comparison = listing.comparison
    # The history between two commits never changes, unless the clone lacks a part of it.
    is_settled = comparison.head and not (repository.is_shallow or repository.is_partial)
    history_cache = cache if is_settled and listing.chosen is None else NO_CACHE
    key = f"history {comparison.base} {comparison.head}"
    if history := history_cache.load(key):
        change = _read_files(repository, listing, cache)
    else:
        # Walking a long history takes git a while, so it does that meanwhile. With no commit to walk from, it fails.
        with repository.stream(*list_commits(repository, comparison), fine=(0, 128)) as output:
            change = _read_files(repository, listing, cache)
            commits = output.read()
        changed = {version.raw_path for file in change.files.values() for version in (file.old, file.new)}
        history = history_of(repository, comparison, commits, changed)
        if history.count:
            history_cache.save(key, history)
    return replace(change, history=history)


def _read_files(repository: Repository, listing: PathListing, cache: Cache) -> Change:
    comparison = listing.comparison
    limits.refuse_past(limits.CHANGE_FILES, len(listing.pairs if listing.chosen is None else listing.chosen), "files")
    if repository.is_partial:
        # A diff makes git fetch all the blobs that it lacks at once. Reading would fetch each on its own.
        repository.run(*diff_command(repository, comparison), "--shortstat", "--")
    contents = Contents(repository, listing)
    pairs = _merge(listing.pairs, exact_renames(*_deleted_and_added(listing.pairs)))
    inside, _ = _divide(pairs, listing)
    limits.refuse_past(limits.CHANGE_BYTES, _bytes_to_read(inside, contents), "bytes in its files")
    # A rename may cross the edge of `--path`, so what lies outside is searched too, if it is not too much.
    renames, whole = _edited_renames(pairs, contents)
    if not whole and not renames and listing.chosen is not None:
        renames, _ = _edited_renames(inside, contents)
    inside, outside = _divide(_merge(pairs, renames), listing)
    return Change(
        comparison,
        _files(repository, comparison, inside, contents, cache),
        paths=listing.paths,
        left_out_files=len(outside),
        left_out_lines=sum(span.size for found in _differences(outside, contents, cache) for span in found.spans),
        cut_short=() if whole else (_RENAMES_CUT_SHORT,),
    )


def _deleted_and_added(pairs: Sequence[Pair]) -> tuple[list[TreeEntry], list[TreeEntry]]:
    return [old for old, new, _ in pairs if new.mode == ABSENT], [new for old, new, _ in pairs if old.mode == ABSENT]


def _edited_renames(pairs: Sequence[Pair], contents: Contents) -> tuple[list[Pair], bool]:
    deleted, added = ([e for e in side if e.is_regular and contents.fits(e)] for side in _deleted_and_added(pairs))
    sides = _near_in_size(deleted, added, contents), _near_in_size(added, deleted, contents)
    if sum(contents.size(entry) for side in sides for entry in side) > limits.RENAME_BYTES:
        return [], False
    olds, news = (dict(zip(side, contents.hold(side), strict=True)) for side in sides)
    return edited_renames(olds, news)


def _near_in_size(entries: list[TreeEntry], others: list[TreeEntry], contents: Contents) -> list[TreeEntry]:
    """Those that could be similar enough to one of the others, which their sizes tell without reading them."""
    sizes = sorted(map(contents.size, others))
    return [
        entry
        for entry in entries
        if (size := contents.size(entry))
        and bisect_left(sizes, size * LEAST_SIMILARITY) < bisect_right(sizes, size / LEAST_SIMILARITY)
    ]


def _merge(pairs: Sequence[Pair], renames: list[Pair]) -> list[Pair]:
    """Each rename in place of its two halves."""
    paired = {entry.path for rename in renames for entry in (rename.old, rename.new)}
    return [pair for pair in pairs if pair.new.path not in paired] + renames


def _divide(pairs: list[Pair], listing: PathListing) -> tuple[list[Pair], list[Pair]]:
    """Inside and outside `--path`. A rename is inside if either end is."""
    inside: list[Pair] = []
    outside: list[Pair] = []
    for pair in pairs:
        is_inside = listing.chosen is None or not listing.chosen.isdisjoint((pair.old.path, pair.new.path))
        (inside if is_inside else outside).append(pair)
    return inside, outside


def _same_content(pair: Pair) -> bool:
    return pair.old.id == pair.new.id and not pair.changes_type


def _is_read(pair: Pair, contents: Contents) -> bool:
    return not _same_content(pair) and contents.fits(pair.old) and contents.fits(pair.new)


def _bytes_to_read(pairs: Iterable[Pair], contents: Contents) -> int:
    return sum(contents.size(pair.old) + contents.size(pair.new) for pair in pairs if _is_read(pair, contents))


def _differences(pairs: Sequence[Pair], contents: Contents, cache: Cache) -> Iterator[Difference]:
    """Line diffs are cached by their two blobs. When all are found, pygit2 is not even imported."""
    keys = {pair: f"line diff {pair.old.id} {pair.new.id}" for pair in pairs if _is_read(pair, contents)}
    cached, made = cache.load_all(keys.values()), {}
    data = contents.read([entry for pair in keys for entry in (pair.old, pair.new)])

    def spans_of(pair: Pair, old: bytes, new: bytes) -> tuple[Span, ...]:
        if not contents.is_as_listed(pair.new, new):
            return spans_between(old, new)
        if (key := keys[pair]) not in cached:
            cached[key] = spans_between(old, new)
            made[key] = values.dump(cached[key])
        return tuple(cached[key])

    for pair in pairs:
        if pair in keys:
            yield compare(pair, next(data), next(data), partial(spans_of, pair))
        elif _same_content(pair):
            yield Difference()
        else:
            yield Difference(not_analysed=contents.fault(pair.new) or limits.TOO_LARGE)
    next(data, None)  # Lets git end.
    cache.put_all(made)


def _files(
    repository: Repository, comparison: Comparison, pairs: Sequence[Pair], contents: Contents, cache: Cache
) -> dict[str, FileChange]:
    shown = _shown_paths(entry.path for pair in pairs for entry in (pair.old, pair.new))
    generated = generated_attributes(repository, comparison.target, shown)

    def version(entry: TreeEntry, data: bytes) -> Version:
        path = entry.path
        return Version(shown[path], path, entry.mode, entry.id, data, contents.is_stored(entry), generated.get(path))

    files = []
    hunks = lines = 0
    for pair, found in zip(pairs, _differences(pairs, contents, cache), strict=True):
        hunks += len(found.spans)
        lines += sum(span.size for span in found.spans)
        limits.refuse_past(limits.CHANGE_HUNKS, hunks, "hunks")
        limits.refuse_past(limits.CHANGE_LINES, lines, "changed lines")
        old, new = version(pair.old, found.old), version(pair.new, found.new)
        files.append(
            FileChange(old, new, _status(pair), found.spans, pair.similarity, found.binary, found.not_analysed)
        )
    return {file.path: file for file in sorted(files, key=lambda file: file.path)}


def _status(pair: Pair) -> Status:
    if pair.similarity is not None:
        return "renamed"
    if pair.old.mode == ABSENT:
        return "added"
    return "deleted" if pair.new.mode == ABSENT else "modified"


def _shown_paths(paths: Iterable[bytes]) -> dict[bytes, str]:
    r"""A name may hold the four characters `\xe9` while another holds that byte. Real names keep their spelling."""
    shown: dict[bytes, str] = {}
    taken: set[str] = set()
    for path in sorted(set(paths), key=lambda path: (decode(path).encode() != path, path)):
        name = decode(path)
        while name in taken:
            name = name.replace("\\", "\\\\")
        shown[path] = name
        taken.add(name)
    return shown


def generated_attributes(repository: Repository, target: str | None, paths: Collection[bytes]) -> dict[bytes, bool]:
    """Only the paths that an attribute speaks of. If the two attributes disagree, false wins."""
    if target is None:
        return {}
    places = sorted({folder + b".gitattributes" for path in paths for folder in _folders(path)})
    headers = blob_headers(repository, [target.encode() + b":" + place for place in places])
    files = {place: header.id for place, header in zip(places, headers, strict=True) if header}
    if b"-generated" not in b"".join(read_blobs(repository, list(files.values()))):
        return {}
    # Git reads attributes from a commit only since 2.40, but from an index in every version.
    with repository.scratch_index() as scratch, scratch_folder() as empty:
        rows = b"".join(b"100644 %b\t%b\0" % (id.encode(), place) for place, id in files.items())
        scratch.update_index("--index-info", stdin=rows)
        answers = scratch.run(
            *("-c", f"core.attributesFile={os.devnull}", "check-attr", "--cached", "-z", "--stdin", *_ATTRIBUTES),
            stdin=b"\0".join(paths) + b"\0",
            env={
                "GIT_DIR": str(repository.git_dir),
                "GIT_WORK_TREE": str(empty),  # Git insists on one, and it must not be the author's.
                "GIT_ATTR_SOURCE": target,
                "GIT_ATTR_NOSYSTEM": "1",
            },
        ).split(b"\0")
    said: dict[bytes, bool] = {}
    for path, value in zip(answers[:-1:3], answers[2::3], strict=True):
        if value != b"unspecified":
            said[path] = said.get(path, True) and value not in (b"unset", b"false")
    return said


def _folders(path: bytes) -> Iterator[bytes]:
    """The root and each folder down to the file, as far as their names fit on a line."""
    folder = b""
    yield folder
    for name in path.partition(b"\n")[0].split(b"/")[:-1]:
        folder += name + b"/"
        yield folder
