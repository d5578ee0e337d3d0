"""Replay every proof. A hunk whose proof fails is read."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar, assert_never

from differential.model.change import NEW, OLD
from differential.model.classes import Classification, Hunk
from differential.model.links import HunkFinder
from differential.model.proof import (
    Copy,
    Format,
    Generated,
    Lines,
    Move,
    Proof,
    Rename,
    Repeat,
    Site,
    SortedImports,
    lines_of,
)
from differential.model.tokens import first_level, has_words, relative, split
from differential.model.vouching import Provenance, may_vouch
from differential.syntax.parsed import Parser
from differential.syntax.workers import Workers
from differential.verify.edits import edit_fault
from differential.verify.text import Text, text_of
from differential.verify.trees import import_fault, tree_fault

Answer = TypeVar("Answer")
Subject = TypeVar("Subject", bound=Hashable)
Question = tuple[Callable[[Parser, Any], Any], Any]


class Failure(NamedTuple):
    hunks: Sequence[Hunk]
    fault: str


def failed_proofs(classification: Classification, workers: Workers) -> list[Failure]:
    proven: dict[Proof, list[Hunk]] = defaultdict(list)
    for hunk in classification.hunks:
        if hunk.proof:
            proven[hunk.proof].append(hunk)
    # What needs a syntax tree is asked in one go, of the process that has it.
    questions: dict[int, dict[Question, None]] = defaultdict(dict)
    for proof, hunks in proven.items():
        for file, question in _questions(proof, hunks):
            questions[file][question] = None
    found = workers.ask(_answer, {file: list(asked) for file, asked in questions.items()})
    answers = {each: answer for file in found for each, answer in zip(questions[file], found[file], strict=True)}
    verifier = _Verifier(classification, answers)
    faults = ((hunks, next(verifier.faults(proof, hunks), None)) for proof, hunks in proven.items())
    return [Failure(hunks, fault) for hunks, fault in faults if fault]


def without_proofs(classification: Classification, failures: Sequence[Failure]) -> Classification:
    failed = {hunk.id: hunk._replace(proof=None, shown_by=()) for failure in failures for hunk in failure.hunks}
    changed = classification.with_hunks(failed.get(hunk.id, hunk) for hunk in classification.hunks)
    return replace(changed, failed_proofs=tuple(failed))


def _answer(parser: Parser, _file: int, questions: Sequence[Question]) -> list[Any]:
    return [ask(parser, subject) for ask, subject in questions]


def _questions(proof: Proof, hunks: Sequence[Hunk]) -> Iterator[tuple[int, Question]]:
    texts = list(_beyond(proof, hunks))
    sites: Sequence[Site] = ()
    match proof:
        case Format(site):
            sites = [site]
            yield site.new_file, (tree_fault, site)
        case SortedImports(file):
            yield file, (import_fault, proof)
        case Repeat(site, exemplars):
            sites = [site, *exemplars]
            texts += (each.start for each in sites)
            yield from ((each.new_file, (edit_fault, each)) for each in sites)
        case Copy(lines, original):
            texts += [lines, original]
        case Move():
            texts += _proven_lines(proof)
        case Rename() | Generated():
            pass
        case _:
            assert_never(proof)
    texts += (lines for site in sites[:1] if site.move for lines in _proven_lines(site.move))
    yield from ((lines.file, (text_of, lines)) for lines in texts)


def _proven_lines(proof: Proof) -> list[Lines]:
    match proof:
        case Format(site) | Repeat(site):
            return list(site.lines)
        case SortedImports(file, imports):
            return list(lines_of(file, file, imports))
        case Copy(lines):
            return [lines]
        case Move(old_file, new_file, stretches):
            return list(lines_of(old_file, new_file, stretches))
        case Rename() | Generated():
            return []
        case _:
            assert_never(proof)


def _beyond(proof: Proof, hunks: Sequence[Hunk]) -> Iterator[Lines]:
    """The lines of the hunks that their proof does not speak of."""
    if not isinstance(proof, Generated):
        proven = {(side, file, line) for side, file, first, stop in _proven_lines(proof) for line in range(first, stop)}
        for hunk in hunks:
            lines = ((side, hunk.file, line) for side in (OLD, NEW) for line in hunk.span.on(side))
            yield from (Lines(*each, each[2] + 1) for each in lines if each not in proven)


class _Verifier:
    def __init__(self, classification: Classification, answers: dict[Question, Any]) -> None:
        self.files, self.policies = classification.change.files, classification.policies
        self.finder, self.answers = HunkFinder(classification.hunks), answers
        self.sound_moves: set[Move] = set()

    def answer(self, ask: Callable[[Parser, Subject], Answer], subject: Subject) -> Answer:
        found: Answer = self.answers[ask, subject]
        return found

    def faults(self, proof: Proof, hunks: Sequence[Hunk]) -> Iterator[str]:
        if any(self.policies[hunk.file].hold for hunk in hunks):
            yield "its file is held for close reading"
        kinds = {hunk.kind for hunk in hunks}
        if not isinstance(proof, Generated) and kinds != {"rename" if isinstance(proof, Rename) else "text"}:
            yield "it is not the kind of hunk that its proof is for"
        if any(self.answer(text_of, lines).tokens for lines in _beyond(proof, hunks)):
            yield "it has lines that its proof does not cover"
        match proof:
            case Format(site):
                yield from self._site_faults(site)
                yield from filter(None, [self.answer(tree_fault, site)])
            case SortedImports():
                yield from filter(None, [self.answer(import_fault, proof)])
            case Repeat():
                yield from self._repeat_faults(proof)
            case Copy():
                yield from self._copy_faults(proof)
            case Move():
                yield from self._move_faults(proof)
            case Rename():
                yield from self._rename_faults(proof, hunks)
            case Generated(file):
                if not self.policies[file].generated or any(hunk.file != file for hunk in hunks):
                    yield "no rule of the target says that it is generated"
            case _:
                assert_never(proof)

    def _site_faults(self, site: Site) -> Iterator[str]:
        """Its two sides are one place: in one of git's hunks, or at the two ends of a move."""
        if site.move:
            yield from self._move_faults(site.move)
            if (site.old_file, site.new_file) != (site.move.old_file, site.move.new_file):
                yield "it is not in the move that it names"
        elif site.old_file != site.new_file or not all(map(self.files[site.new_file].has_span, site.spans)):
            yield "its old and new lines are not at one place"

    def _repeat_faults(self, proof: Repeat) -> Iterator[str]:
        yield from self._site_faults(proof.site)
        yield from filter(None, (self.answer(edit_fault, site) for site in (proof.site, *proof.exemplars)))
        shown = {(edit.rewrite, edit.context) for site in proof.exemplars for edit in site.edits if edit.context}
        if not proof.site.edits or not shown.issuperset((edit.rewrite, edit.context) for edit in proof.site.edits):
            yield "no exemplar makes one of its edits in the same context"
        [own, *_] = self._provenances(proof.site.start)
        for site in proof.exemplars:
            if not all(map(self._is_read, site.lines)):
                yield "its exemplar is not read"
            if not may_vouch(self._provenances(site.start)[0], own):
                yield "its exemplar may not vouch for it"

    def _copy_faults(self, proof: Copy) -> Iterator[str]:
        lines, original = proof.lines, proof.original
        if lines.side != original.side or not _are_equal(
            [self.answer(text_of, lines)], [self.answer(text_of, original)]
        ):
            yield "its lines differ from the original's"
        if not self._is_read(original):
            yield "its original is not read"
        if not self._may_vouch(original, lines):
            yield "its original may not vouch for it"

    def _move_faults(self, move: Move) -> Iterator[str]:
        if move in self.sound_moves:
            return
        olds, news = ([lines for lines in _proven_lines(move) if lines.side == side] for side in (OLD, NEW))
        texts = [[self.answer(text_of, lines) for lines in end] for end in (olds, news)]
        if any(a.stop > b.first for end in (olds, news) for a, b in pairwise(end)) or not _are_equal(*texts):
            yield "its lines are not the same, in the same order, at the other end"
        if not all(
            self._may_vouch(old, new) and self._may_vouch(new, old) for old, new in zip(olds, news, strict=True)
        ):
            yield "its ends may not vouch for each other"
        origin, landing = ([each for lines in end for each in self._with_hunks(lines)] for end in (olds, news))
        for end in (origin, landing):
            first = next((hunk for _, hunk in end if hunk and hunk.proof in (None, move)), None)
            if first is None or first.proof:
                yield "an end does not show its first line"
        for (tokens, old), (_, new) in zip(origin, landing, strict=True):
            is_skipped = any(hunk and hunk.proof is move for hunk in (old, new))
            if is_skipped and has_words(tokens) and not all(hunk and hunk.proof in (None, move) for hunk in (old, new)):
                yield "a line did not leave its origin, or is counted twice"
        self.sound_moves.add(move)

    def _rename_faults(self, proof: Rename, hunks: Sequence[Hunk]) -> Iterator[str]:
        file, exemplar = self.files[proof.file], self.files[proof.exemplar]
        shown = self.finder.renames.get(proof.exemplar)
        if shown is None or shown.proof or [hunk.file for hunk in hunks] != [proof.file]:
            yield "no rename is read for it"
        if self.policies[proof.file].crosses_rule:
            yield "its role changes, or the rules for it do"
        if not may_vouch(*(Provenance("", self.policies[at].rank) for at in (proof.exemplar, proof.file))):
            yield "its exemplar may not vouch for it"
        old, new = exemplar.old.path.split("/"), exemplar.path.split("/")
        while old and new and old[-1] == new[-1]:
            del old[-1], new[-1]
        below = posixpath.relpath("/" + file.old.path, "/" + "/".join(old))
        if below == "." or below.startswith("../") or file.path != posixpath.join(*new, below):
            yield "it does not change folder as its exemplar does"

    def _with_hunks(self, lines: Lines) -> Iterator[tuple[bytes, Hunk | None]]:
        """Each line that has tokens, with its hunk unless it is unchanged."""
        hunks = {line: hunk for hunk in self.finder.holding(lines) for line in hunk.span.on(lines.side)}
        return ((tokens, hunks.get(line)) for line, tokens in self.answer(text_of, lines).tokens.items())

    def _is_read(self, lines: Lines) -> bool:
        read = {line for hunk in self.finder.holding(lines) if not hunk.proof for line in hunk.span.on(lines.side)}
        return read.issuperset(lines.numbers)

    def _provenances(self, lines: Lines) -> list[Provenance]:
        """That of the first line comes first."""
        text = self.answer(text_of, lines)
        whole = Provenance(text.language, self.policies[lines.file].rank)
        return [whole.in_a_test() if in_test else whole for in_test in text.in_test]

    def _may_vouch(self, shown: Lines, skipped: Lines) -> bool:
        return all(may_vouch(one, other) for one in self._provenances(shown) for other in self._provenances(skipped))


def _are_equal(first: Sequence[Text], second: Sequence[Text]) -> bool:
    """Line for line, at any one difference of depth."""

    def levelled(texts: Sequence[Text]) -> list[list[tuple[bytes, ...]]]:
        parts = [list(map(split, text.tokens.values())) for text in texts]
        level = first_level(*(line for part in parts for line in part))
        return [[relative(line, level) for line in part] for part in parts]

    return levelled(first) == levelled(second)
