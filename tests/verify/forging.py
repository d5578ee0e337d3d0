"""Proofs written by hand, so that each can be false in just one way.

The tests vary the paths, so they name a file by its position in the change. `Forgery` puts the path in its place.
"""

from dataclasses import fields, is_dataclass, replace

from differential.analyse.syntax.facts import measure
from differential.analyse.syntax.parsed import Parser
from differential.analyse.syntax.position import Position
from differential.analyse.workers import Workers
from differential.model.change import NEW, OLD, Span
from differential.model.edit import Context, Edit, Fact
from differential.model.plan import Hunk
from differential.model.proof import Lines, Move, Site
from differential.model.tokens import first_level, relative
from differential.policy.roles import rank_of
from differential.verify.proofs import failed_proofs
from tests.classify.planning import Planned


def old(first, stop=None, file=0):
    return Lines(OLD, file, first, stop or first + 1)


def new(first, stop=None, file=0):
    return Lines(NEW, file, first, stop or first + 1)


class Forgery:
    """A change in which each changed line is a hunk. It is read until a test gives it a proof."""

    def __init__(self, before, after, rules=None):
        planned = Planned(before, after, rules)
        self.classification, self.codebase = planned.classification, planned.codebase
        self.files = list(self.classification.change.files.values())
        self._with_paths = {}
        self.hunks = {}
        for file, change in enumerate(self.files):
            for span in change.spans:
                for line in span.on(OLD):
                    self._add(OLD, file, line, Span(line, line + 1, span.new_start, span.new_start))
                for line in span.on(NEW):
                    self._add(NEW, file, line, Span(span.old_stop, span.old_stop, line, line + 1))

    def _add(self, side, file, line, span):
        path = self.files[file].path
        self.hunks[side, path, line] = Hunk(f"h{len(self.hunks)}", "text", path, span, digest="")

    def with_paths(self, value, field=""):
        if isinstance(value, int) and field in ("file", "old_file", "new_file"):
            return self.files[value].path
        if is_dataclass(value):
            if value not in self._with_paths:  # A proof is equal only to itself.
                own = {each.name: self.with_paths(getattr(value, each.name), each.name) for each in fields(value)}
                self._with_paths[value] = replace(value, **own)
            return self._with_paths[value]
        if hasattr(value, "_fields"):
            return value._make(map(self.with_paths, value, value._fields))
        return tuple(map(self.with_paths, value)) if isinstance(value, tuple) else value

    def set(self, *places, **changes):
        """Changes the hunks of these lines. A line that git keeps has none."""
        places, changes = self.with_paths(places), {name: self.with_paths(value) for name, value in changes.items()}
        for key in ((side, file, line) for side, file, first, stop in places for line in range(first, stop)):
            if key in self.hunks:
                self.hunks[key] = replace(self.hunks[key], **changes)
        return self

    def faults(self, proof, *places):
        """Once these lines are skipped with the proof."""
        self.set(*places, evidence=proof)
        forged = replace(self.classification, hunks=tuple(self.hunks.values()))
        with Workers(forged.change.files) as workers:
            failures = failed_proofs(forged, workers, self.codebase, rank_of)
        return [fault for failure in failures for fault in failure.faults]

    def faults_in_place(self):
        """Once all but the first and last line of the only file are one hunk, which is skipped as only indented."""
        old_stop, new_stop = len(self.files[0].old.lines), len(self.files[0].new.lines)
        move = Move(0, 0, (Span(0, old_stop, 0, new_stop),))
        spans = (
            Span(0, 1, 0, 1),
            Span(1, old_stop - 1, 1, new_stop - 1),
            Span(old_stop - 1, old_stop, new_stop - 1, new_stop),
        )
        self.hunks = {}
        for span in spans:
            self._add(OLD, 0, span.old_start, span)
        return self.faults(move, old(1))

    def site(self, file=0):
        """All of git's hunks in a file."""
        return Site(file, self.files[file].spans)

    def excerpts(self, site):
        parser, site, span = Parser(self.classification.change.files), self.with_paths(site), site.extent
        return parser[site.file][OLD].excerpt(*span[:2]), parser[site.file][NEW].excerpt(*span[2:])

    def with_edit(self, site, at=None, facts=(Fact.NODE,), form="tokens"):
        """The site, with a true account of the tokens `at`. By default they span all that differs."""
        before, after = self.excerpts(site)
        at = at or _differing(before.tokens, after.tokens)
        gone, come = before.tokens[slice(*at[:2])], after.tokens[slice(*at[2:])]
        level = first_level(gone, come)
        return self.with_edits(site, [Edit(relative(gone, level), relative(come, level), form, at)], facts)

    def with_edits(self, site, edits, facts=(Fact.NODE,)):
        """Each gets its true context."""
        before, after = self.excerpts(site)

        def context(edit):
            return Context("forged", tuple((fact, measure(fact, Position(before, after, edit))) for fact in facts))

        return site._replace(edits=tuple(edit._replace(context=context(edit)) for edit in edits))


def _differing(before, after):
    start, old_stop, new_stop = 0, len(before), len(after)
    while start < min(old_stop, new_stop) and before[start] == after[start]:
        start += 1
    while start < min(old_stop, new_stop) and before[old_stop - 1] == after[new_stop - 1]:
        old_stop, new_stop = old_stop - 1, new_stop - 1
    return Span(start, old_stop, start, new_stop)


def assert_only(words, faults):
    """One condition rejects the proof, and no other. With no words, the proof is true and none does."""
    if words is None:
        assert faults == [], faults
    else:
        assert len(faults) == 1 and words in faults[0], faults
