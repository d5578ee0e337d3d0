"""Replay every proof. A hunk whose proof fails is read."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar, assert_never

from differential.model.change import NEW, OLD
from differential.model.classes import Classification, Hunk
from differential.model.codebase import Codebase
from differential.model.links import HunkFinder
from differential.model.proof import (
    Copy,
    Format,
    Generated,
    Lines,
    Move,
    Original,
    Proof,
    Removal,
    Rename,
    Repeat,
    Site,
    SortedImports,
    lines_of,
)
from differential.model.tokens import first_level, has_words, join, relative, split
from differential.model.vouching import Provenance, Rank, may_vouch
from differential.syntax.parsed import Parser
from differential.syntax.workers import Workers
from differential.verify.edits import edit_fault
from differential.verify.removals import removable_lines
from differential.verify.text import Text, text_in, text_of
from differential.verify.trees import import_fault, tree_fault

Answer = TypeVar("Answer")
Subject = TypeVar("Subject", bound=Hashable)
Question = tuple[Callable[[Parser, Any], Any], Any]


class Failure(NamedTuple):
    hunks: Sequence[Hunk]
    fault: str


def failed_proofs(
    classification: Classification, workers: Workers, codebase: Codebase, rank_of: Callable[[str], Rank]
) -> list[Failure]:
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
    in_use = codebase.names_in_use({proof.name for proof in proven if isinstance(proof, Removal) and proof.name})
    verifier = _Verifier(classification, answers, in_use, partial(_original, workers.parser, rank_of))
    faults = ((hunks, next(verifier.faults(proof, hunks), None)) for proof, hunks in proven.items())
    return [Failure(hunks, fault) for hunks, fault in faults if fault]


def without_proofs(classification: Classification, failures: Sequence[Failure]) -> Classification:
    failed = {
        hunk.id: hunk._replace(proof=None, shown_by=(), original=None) for failure in failures for hunk in failure.hunks
    }
    changed = classification.with_hunks(failed.get(hunk.id, hunk) for hunk in classification.hunks)
    return replace(changed, failed_proofs=tuple(failed))


def _original(parser: Parser, rank_of: Callable[[str], Rank], original: Original) -> tuple[Text, Rank]:
    return text_in(parser.whole(original.version), range(original.first, original.stop)), rank_of(original.version.path)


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
        case Copy(lines):
            texts.append(lines)
        case Removal(file, first, stop):
            texts.append(Lines(OLD, file, first, stop))
            yield file, (removable_lines, proof)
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
        case Copy(lines, _, stretches):
            return [lines._replace(first=span.new_start, stop=span.new_stop) for span in stretches]
        case Removal(file, first, stop):
            return [Lines(OLD, file, first, stop)]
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
    def __init__(
        self,
        classification: Classification,
        answers: dict[Question, Any],
        in_use: set[str],
        original: Callable[[Original], tuple[Text, Rank]],
    ) -> None:
        self.in_use, self.original = in_use, original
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
                yield from self._copy_faults(proof, hunks)
            case Removal():
                yield from self._removal_faults(proof, hunks)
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

    def _copy_faults(self, proof: Copy, hunks: Sequence[Hunk]) -> Iterator[str]:
        lines, original, renames = proof.lines, proof.original, dict(proof.renames)
        (source, rank), copy = self.original(original), self.answer(text_of, lines)
        equal = [[_part(text, span.on(side)) for span in proof.stretches] for side, text in enumerate((source, copy))]
        renamed = [
            text._replace(tokens={n: join(renames.get(t, t) for t in split(line)) for n, line in text.tokens.items()})
            for text in equal[OLD]
        ]
        is_in_order = all(a.old_stop <= b.old_start and a.new_stop <= b.new_start for a, b in pairwise(proof.stretches))
        if not (is_in_order and _are_equal(renamed, equal[NEW])):
            yield "its lines differ from the original's"
        if original.file is not None and not self._is_read(
            Lines(original.side, original.file, original.first, original.stop)
        ):
            yield "its original is not read"
        if original.file is None and (original.side, lines.side) != (OLD, NEW):
            yield "its original is not in the base"
        whole = Provenance(source.language, rank)
        shown_by = [whole.in_a_test() if in_test else whole for in_test in source.in_test]
        if not all(may_vouch(one, other) for one in shown_by for other in self._provenances(lines)):
            yield "its original may not vouch for it"
        read = [hunk for hunk in self.finder.holding(lines) if not hunk.proof]
        differing = set(copy.tokens).difference(*(text.tokens for text in equal[NEW]))
        if not (differing | {min(copy.tokens), max(copy.tokens)}).issubset(
            n for hunk in read for n in hunk.span.on(lines.side)
        ):
            yield "an edge or a difference is not read"
        drawn = [(hunk, range(hunk.original.first, hunk.original.stop)) for hunk in read if hunk.original]
        if set(source.tokens).difference(*(text.tokens for text in equal[OLD]), *(old for _, old in drawn)):
            yield "a line that the copy left out is not shown"
        for old_name, new_name in proof.renames:
            if not any(
                _holds(source, old, old_name) and _holds(copy, hunk.span.on(NEW), new_name) for hunk, old in drawn
            ):
                yield "a rename is not shown"

    def _removal_faults(self, proof: Removal, hunks: Sequence[Hunk]) -> Iterator[str]:
        lines = Lines(OLD, proof.file, proof.first, proof.stop)
        filled, removable = self.answer(text_of, lines).tokens, self.answer(removable_lines, proof)
        if any(line in filled and line not in removable for hunk in hunks for line in hunk.span.on(OLD)):
            yield "it is not inside a whole declaration or file that is removed"
        if not (proof.headers and all(self._is_read(lines._replace(first=n, stop=n + 1)) for n in proof.headers)):
            yield "its header is not read"
        if proof.name in self.in_use:
            yield "head still names it"
        is_file = proof.name == posixpath.basename(self.files[proof.file].path)
        if proof.name and not is_file and any(each.rank <= Rank.TEST for each in self._provenances(lines)):
            yield "it is a test"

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


def _part(text: Text, lines: range) -> Text:
    return text._replace(tokens={line: text.tokens[line] for line in lines if line in text.tokens})


def _holds(text: Text, lines: range, token: bytes) -> bool:
    return any(token in split(text.tokens.get(line, b"")) for line in lines)
