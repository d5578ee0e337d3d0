"""Plans of changes given as texts. Reading them from git is tested elsewhere."""

import re

from bench.corpus import planned
from differential.analyse.workers import Workers
from differential.git.line_diff import compare
from differential.git.listing import Pair, TreeEntry
from differential.model.change import ABSENT, Change, Comparison, FileChange, Rules, Version
from differential.pipeline import classify_change
from differential.policy.roles import rank_of
from differential.similarity.hashing import canonical_hash
from differential.verify.proofs import failed_proofs


class Texts:
    """The codebase round a change, of which git would be asked."""

    def __init__(self, before, after):
        self.before, self.after = before, after

    def only(self, suffixes):
        return self

    def search_ahead(self, words):
        pass

    def find_words(self, words):
        return []

    def holders(self, words):
        return {word: [path for path, text in self.after.items() if word in (text or "")] for word in words}

    def head_paths(self):
        return [path for path, text in self.after.items() if text is not None]

    def head_files(self, paths):
        return {path: self.after[path].encode() for path in paths}

    def names_in_use(self, names):
        code = "\n".join(text for path, text in self.after.items() if not path.endswith(".md"))
        return {name for name in names if name and re.search(rf"(?<!\w){re.escape(name)}(?!\w)", code)}

    def base_files(self, is_wanted):
        return [_file(path, text, text).old for path, text in self.before.items() if is_wanted(path)]

    def files_near(self, paths):
        return [_file(path, text, text).old for path, text in self.before.items()]


class Planned:
    def __init__(self, before, after, rules=None, codebase=Texts):
        self.before, self.after = before, after
        files = [_file(path, before.get(path), after.get(path)) for path in sorted({*before, *after})]
        change = Change(Comparison(None, None, None, "test"), {file.path: file for file in files if file.spans})
        codebase = self.codebase = codebase(before, after)
        with Workers(change.files) as workers:
            self.classification = classify_change(change, rules or Rules(), workers, codebase)
            assert failed_proofs(self.classification, workers, codebase, rank_of) == []
        self.plan = planned(self.classification)

    def lines(self, action, side):
        """The stripped lines of one side that have this action, blank ones aside."""
        texts = self.before if side == "old" else self.after
        return [
            line.strip()
            for hunk in self.plan.hunks
            if hunk.action == action and getattr(hunk, f"{side}_count")
            for line in texts[hunk.path].split("\n")[slice(*(hunk.span[:2] if side == "old" else hunk.span[2:]))]
            if line.strip()
        ]

    @property
    def read(self):
        return self.lines("read", "new")

    @property
    def read_paths(self):
        return {hunk.path for hunk in self.plan.hunks if hunk.action == "read"}

    @property
    def whys(self):
        return {hunk.why for hunk in self.plan.hunks}

    def notices(self, kind):
        return [notice for notice in self.plan.notices if notice.kind == kind]


def _file(path, old, new):
    old_version, new_version = (
        Version(path, path.encode(), ABSENT, None)
        if text is None
        else Version(path, path.encode(), 0o100644, canonical_hash(text), text.encode())
        for text in (old, new)
    )
    status = "added" if old is None else "deleted" if new is None else "modified"
    return FileChange(old_version, new_version, status, _spans(old_version, new_version))


def _spans(*versions):
    pair = Pair(*(TreeEntry(version.raw_path, version.mode, version.id) for version in versions))
    return compare(pair, *(version.data for version in versions)).spans


def sweep(suffix, old, new, odd=None, sites=60):
    """One site a file, with `@` standing for its number. `odd` replaces the new text of the site in "odd.SUFFIX"."""
    before = {f"m{n}.{suffix}": old.replace("@", str(n)) for n in range(sites)}
    after = {f"m{n}.{suffix}": new.replace("@", str(n)) for n in range(sites)}
    if odd is not None:
        before[f"odd.{suffix}"], after[f"odd.{suffix}"] = old.replace("@", "99"), odd.replace("@", "99")
    return Planned(before, after)
