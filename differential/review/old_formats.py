"""Stores of formats 1 and 2, which earlier releases wrote. Only the store knows of this module.

Format 2 kept the seen text of a file as a snapshot, which becomes marks at once. Format 1 kept only hashes, so its rows
wait in `old_marks` until a plan has their text. Both also hashed every hunk of the version that was last marked, and
those rows wait in `old_versions`. A hunk's *run* is the hunk with all the changed lines that adjoin it.
"""

import json
import secrets
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from differential.model.change import Span
from differential.model.review import ChangedFile, FileAt, Mark
from differential.similarity.hashing import canonical_hash
from differential.text import split_lines

if TYPE_CHECKING:
    from differential.review.store import Store

CONTEXT = 3  # The lines of the base on each side of a run, whose hashes are `before` and `after`.

OldRow = dict[str, Any]


def migrate(store: "Store", format: int) -> None:
    try:
        _migrate(store, format)
    except (ValueError, TypeError, LookupError, AttributeError) as error:  # These formats had no checksums.
        raise sqlite3.DatabaseError(error) from error


def _migrate(store: "Store", format: int) -> None:
    names = ["versions"] if format == 1 else ["versions", "snapshots", "reviews", "comments", "anchors"]
    old = defaultdict(list, {name: _select(store, name) for name in names})
    for name in names:
        store.database.execute(f"DROP TABLE {name}")
    store.database.execute("ALTER TABLE marks RENAME TO old_marks")
    store.database.execute("ALTER TABLE version_passages RENAME TO old_versions")
    store.create_tables()

    # A change with no name had its version under "", and its snapshots under its first commit.
    heads = {row["name"]: row["head"] for row in old["versions"]}
    steps = {row["review"]: int(row["step"]) for row in old["snapshots"]}
    steps |= {row["name"]: int(row["step"]) for row in old["versions"]}
    for review in sorted(steps, key=lambda review: steps[review]):
        name = review if review in heads else ""
        store.put_value(review, "version", {"name": name, "head": heads.get(name, ""), "fingerprint": ""})
    store.put_value("", "step", max((int(row["step"]) for row in (*old["snapshots"], *old["versions"])), default=0))
    for snapshot in old["snapshots"]:
        _add_snapshot(store, snapshot)
    # The hashes of the same lines would vouch for them after the author took them out.
    for snapshot in old["snapshots"]:
        for row in _with_text(store, snapshot):
            store.database.execute("DELETE FROM old_marks WHERE rowid = ?", (row["rowid"],))
    _add_comments(store, old["reviews"], old["comments"], old["anchors"])


def _with_text(store: "Store", snapshot: OldRow) -> list[OldRow]:
    """The hashed marks whose lines the snapshot has. It left out generated files, and hunks of no lines."""
    runs, has_lines = set(json.loads(snapshot["runs"])), bool(json.loads(snapshot["replacements"]))
    rows = _select(store, "old_marks", "path", snapshot["path"]) if has_lines else []
    return [row for row in rows if row["run_text"] in runs and row["old_stop"] + row["new_stop"]]


def _add_snapshot(store: "Store", snapshot: OldRow) -> None:
    """Each replacement says that these lines of the base became `length` lines of the seen text."""
    hashed = {(row["run_start"] + row["old_start"], row["scope"]): row for row in _with_text(store, snapshot)}
    version = snapshot["review"], snapshot["path"], snapshot["base"], snapshot["seen"]
    sizes = [len(split_lines(store.text(snapshot[side]))) for side in ("base", "seen")]
    growth = 0
    for start, stop, length, scope, read, _ in json.loads(snapshot["replacements"]):
        span = Span(start, stop, start + growth, start + growth + length)
        if not (0 <= start <= stop <= sizes[0] and 0 <= span.new_start <= span.new_stop <= sizes[1]):
            raise ValueError("a replacement is outside its text")
        row = hashed.get((start, scope), {"read": False, "step": snapshot["step"]})
        store.add_mark(Mark(*version, span, str(scope), bool(read or row["read"]), int(row["step"])))
        growth += length - (stop - start)


def _add_comments(store: "Store", reviews: list[OldRow], comments: list[OldRow], anchors: list[OldRow]) -> None:
    from differential.review.store import Row

    salts = {}
    for row in reviews:
        submission = json.loads(row["submission"] or "null")
        store.put_value(row["review"], "last_comment", int(row["last_comment"]))
        store.put_value(row["review"], "submission", submission)
        salts[row["review"]] = (submission or {}).get("salt")
    for row in comments:
        review, number = row.pop("review"), int(row["number"])
        del row["rowid"]
        # An unfinished `submit` may have posted it under this key.
        key = canonical_hash((salts[review], f"c{number}"))[:16] if salts.get(review) else secrets.token_hex(8)
        quote = [str(line) for line in json.loads(row["quote"])]
        own = [each for each in anchors if (each["review"], int(each["number"])) == (review, number)]
        places = [{"path": at["path"], **{name: int(at[name]) for name in ("side", "start", "stop")}} for at in own]
        data = {**row, "quote": quote, "key": key, "anchors": [{**place, "twins": []} for place in places]}
        store.add("comment", Row(review, f"c{number}", data, [each["text"] for each in own]))


def recognise_marks(store: "Store", review: str, paths: Iterable[str], file_at: FileAt) -> list[Mark]:
    """The hashed marks that are in these files. If the store can be written, they become marks with text for good."""
    marks = []
    for path in paths if _has_old_tables(store) else ():
        rows = _select(store, "old_marks", "path", path)
        for rowid, mark in _recognise(store, review, rows, file_at(path) if rows else None):
            if store.is_writable:
                store.database.execute("DELETE FROM old_marks WHERE rowid = ?", (rowid,))
            marks.append(mark._replace(id=store.add_mark(mark) if store.is_writable else -rowid))
    return marks


def recognise_version(store: "Store", review: str, file_at: FileAt) -> list[Mark]:
    """The hunks of the last marked version that are unchanged, and one with no lines for each file that has left."""
    in_file, name = defaultdict(list), store.value(review, "version")["name"]
    for row in _select(store, "old_versions", "name", name) if _has_old_tables(store) else ():
        in_file[row["path"]].append(row)
    marks = []
    for path, rows in in_file.items():
        if file := file_at(path):
            marks += [mark._replace(id=rowid) for rowid, mark in _recognise(store, review, rows, file)]
        else:
            marks.append(
                Mark(review, path, "", "", kind="not_analysed", note="its changes", after="?", id=rows[0]["rowid"])
            )
    return marks


def _recognise(store: "Store", review: str, rows: list[OldRow], file: ChangedFile | None) -> list[tuple[int, Mark]]:
    if not file:
        return []
    version = Mark(review, file.path, store.put_text(file.base), store.put_text(file.head))
    found = {}
    try:
        for row, span in _spans(rows, file):
            found[row["rowid"]] = version._replace(span=span, scope=row["scope"])
        lineless = {hunk.digest: hunk for hunk in file.hunks if not hunk.size}
        for row in rows:
            if hunk := lineless.get(row["text"]):
                found[row["rowid"]] = file.mark_on(hunk, version)
        return [
            (row["rowid"], found[row["rowid"]]._replace(read=bool(row["read"]), step=int(row["step"])))
            for row in rows
            if row["rowid"] in found
        ]
    except (ValueError, TypeError, LookupError) as error:
        raise sqlite3.DatabaseError(error) from error


def _spans(rows: list[OldRow], file: ChangedFile) -> Iterator[tuple[OldRow, Span]]:
    """The rows whose run, or whose own text, now stands between the same lines of the base."""
    old, new, base = split_lines(file.base), split_lines(file.head), canonical_hash(file.base)
    between = defaultdict(list)
    for row in rows:
        between[row["before"], row["after"]].append(row)
    earlier: Counter[object] = Counter()

    def sides(span: Span) -> tuple[bytes, bytes]:
        return b"".join(old[span.old_start : span.old_stop]), b"".join(new[span.new_start : span.new_stop])

    for run, spans in _runs([hunk.span for hunk in file.hunks if hunk.size]):
        edges = _hash(old, run.old_start - CONTEXT, run.old_start), _hash(old, run.old_stop, run.old_stop + CONTEXT)
        nth, text = earlier[edges, sides(run)], sides(run)
        earlier[edges, text] += 1
        here = [
            row
            for row in between[edges]
            if (row["run_start"] == run.old_start if row["base"] == base else row["run_nth"] == nth)
        ]
        # A run was hashed with the scope of its first hunk, which a later release may name or cut in another way.
        scopes = {"", *(row["scope"] for row in here)} | {h.scope or "" for h in file.hunks if here and h.span in spans}
        hashes = {canonical_hash((scope, *text)) for scope in scopes}
        for row in here:
            if row["run_text"] in hashes:
                olds = run.old_start + row["old_start"], run.old_start + row["old_stop"]
                news = run.new_start + row["new_start"], run.new_start + row["new_stop"]
                yield row, Span(*olds, *news)
                continue
            same = [span for span in spans if canonical_hash((row["scope"], *sides(span))) == row["text"]]
            if len(same) == 1:
                yield row, same[0]


def _runs(spans: Sequence[Span]) -> list[tuple[Span, list[Span]]]:
    runs: list[list[Span]] = []
    for span in spans:
        if not runs or runs[-1][-1].new_stop != span.new_start:
            runs.append([])
        runs[-1].append(span)
    return [(run[0]._replace(old_stop=run[-1].old_stop, new_stop=run[-1].new_stop), run) for run in runs]


def _hash(lines: Sequence[bytes], start: int, stop: int) -> str:
    part = lines[max(start, 0) : stop]
    return canonical_hash(b"".join(part)) if part else ""


def _has_old_tables(store: "Store") -> bool:
    return bool(store.database.execute("SELECT 1 FROM sqlite_master WHERE name = 'old_marks'").fetchone())


def _select(store: "Store", table: str, column: str = "1", value: object = 1) -> list[OldRow]:
    cursor = store.database.execute(f"SELECT rowid, * FROM {table} WHERE {column} = ? ORDER BY rowid", (value,))
    names = [each[0] for each in cursor.description]
    return [dict(zip(names, row, strict=True)) for row in cursor]
