"""Replay every proof. A hunk whose proof fails is read."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, assert_never

from differential.model.change import NEW, OLD
from differential.model.classes import Classification, Hunk
from differential.model.codebase import Codebase
from differential.model.proof import (
    Copy,
    Format,
    Generated,
    Lines,
    Move,
    Proof,
    Removal,
    Rename,
    Repeat,
    Site,
    SortedImports,
    lines_of,
)
from differential.model.vouching import Rank
from differential.syntax.parsed import Parser
from differential.syntax.workers import Workers
from differential.verify.copies import copy_faults
from differential.verify.edits import edit_fault
from differential.verify.moves import drawn_at_landing, move_faults, rename_faults
from differential.verify.removals import removable_lines, removal_faults
from differential.verify.repeats import repeat_faults, site_faults
from differential.verify.replay import Question, Replay
from differential.verify.text import original_text, text_of
from differential.verify.trees import import_fault, tree_fault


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
    replay = Replay(classification, answers, in_use, rank_of)
    faults = ((hunks, next(_faults(replay, proof, hunks), None)) for proof, hunks in proven.items())
    return [Failure(hunks, fault) for hunks, fault in faults if fault]


def without_proofs(classification: Classification, failures: Sequence[Failure]) -> Classification:
    failed = {
        hunk.id: hunk._replace(proof=None, shown_by=(), original=None) for failure in failures for hunk in failure.hunks
    }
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
            texts.append(lines)
            yield lines.file, (original_text, original)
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


def _faults(replay: Replay, proof: Proof, hunks: Sequence[Hunk]) -> Iterator[str]:
    if any(replay.policies[hunk.file].hold for hunk in hunks):
        yield "its file is held for close reading"
    kinds = {hunk.kind for hunk in hunks}
    if not isinstance(proof, Generated) and kinds != {"rename" if isinstance(proof, Rename) else "text"}:
        yield "it is not the kind of hunk that its proof is for"
    drawn = drawn_at_landing(replay, proof) if isinstance(proof, Move) else set()
    if any(replay.answer(text_of, lines).tokens for lines in _beyond(proof, hunks) if lines not in drawn):
        yield "it has lines that its proof does not cover"
    match proof:
        case Format(site):
            yield from site_faults(replay, site)
            yield from filter(None, [replay.answer(tree_fault, site)])
        case SortedImports():
            yield from filter(None, [replay.answer(import_fault, proof)])
        case Repeat():
            yield from repeat_faults(replay, proof)
        case Copy():
            yield from copy_faults(replay, proof)
        case Removal():
            yield from removal_faults(replay, proof, hunks)
        case Move():
            yield from move_faults(replay, proof)
        case Rename():
            yield from rename_faults(replay, proof, hunks)
        case Generated(file):
            if not replay.policies[file].generated or any(hunk.file != file for hunk in hunks):
                yield "no rule of the target says that it is generated"
        case _:
            assert_never(proof)
