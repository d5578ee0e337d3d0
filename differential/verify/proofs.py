"""Replay every proof against the blobs. A check that raises an exception has failed, like one that finds a fault."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any, assert_never

from differential.analyse.syntax.parsed import Parser
from differential.analyse.workers import Workers
from differential.model.change import NEW, OLD, Codebase
from differential.model.classification import Classification
from differential.model.plan import Hunk
from differential.model.proof import (
    Copy,
    Format,
    Generated,
    Lines,
    Move,
    Proof,
    Rank,
    Removal,
    Rename,
    Repeat,
    SortedImports,
    lines_of,
)
from differential.verify.blocks import (
    copy_faults,
    drawn_at_landing,
    end_of,
    indentation_faults,
    move_faults,
    removable_lines,
    removal_faults,
    rename_faults,
)
from differential.verify.replay import Crash, Failure, ParserQuestion, Replay, original_text, text_of
from differential.verify.sites import edit_faults, format_faults, import_faults, place_faults, repeat_faults


def failed_proofs(
    classification: Classification, workers: Workers, codebase: Codebase, rank_of: Callable[[str], Rank]
) -> list[Failure]:
    proven: dict[Proof, list[Hunk]] = defaultdict(list)
    for hunk in classification.hunks:
        if hunk.evidence:
            proven[hunk.evidence].append(hunk)
    answers = _answers(proven, workers)
    names = {proof.name for proof in proven if isinstance(proof, Removal)}
    replay = Replay(classification, answers, _attempt(codebase.names_in_use, names), rank_of)
    failures = []
    for proof, hunks in proven.items():
        if faults := _faults_found(_faults(replay, proof, hunks)):
            failures.append(Failure(tuple(hunk.id for hunk in hunks), faults))
    return failures


def _is_in_place(hunks: Sequence[Hunk]) -> bool:
    """Of a move. Its old and new lines share a hunk, so the reader is shown one end only."""
    return any(hunk.span.on(OLD) and hunk.span.on(NEW) for hunk in hunks)


def _faults_found(check: Iterable[str]) -> tuple[str, ...]:
    """Each once. An exception is one more."""
    faults: dict[str, None] = {}
    try:
        for fault in check:
            faults[fault] = None
    except Exception as error:
        faults[f"its check stopped with {error!r}"] = None
    return tuple(faults)


def _attempt(work: Callable[..., Any], *arguments: object) -> Any:
    try:
        return work(*arguments)
    except Exception as error:
        return Crash(repr(error))


def _answers(proven: dict[Proof, list[Hunk]], workers: Workers) -> dict[ParserQuestion, Any]:
    """What needs a syntax tree is asked in one go, of the process that has it."""
    questions: dict[str, dict[ParserQuestion, None]] = defaultdict(dict)
    for proof, hunks in proven.items():
        with suppress(Exception):  # The check of this proof will miss an answer, and fail.
            for file, question in _questions(proof, hunks):
                questions[file][question] = None
    found = workers.ask(_answer, {file: list(asked) for file, asked in questions.items()})
    return {question: answer for file in found for question, answer in zip(questions[file], found[file], strict=True)}


def _answer(parser: Parser, _file: str, questions: Sequence[ParserQuestion]) -> list[Any]:
    return [_attempt(ask, parser, subject) for ask, subject in questions]


def _questions(proof: Proof, hunks: Sequence[Hunk]) -> Iterator[tuple[str, ParserQuestion]]:
    texts = _uncovered(proof, hunks)
    match proof:
        case Format(site):
            yield site.file, (format_faults, site)
        case SortedImports(file):
            yield file, (import_faults, proof)
        case Repeat(site, exemplars):
            for each in (site, *exemplars):
                texts.append(each.start)
                yield each.file, (edit_faults, each)
        case Copy(lines, original):
            texts.append(lines)
            yield lines.file, (original_text, original)
        case Removal(file, first, stop):
            texts.append(Lines(OLD, file, first, stop))
            yield file, (removable_lines, proof)
        case Move():
            texts += end_of(proof, OLD) + end_of(proof, NEW)
            if _is_in_place(hunks):
                yield proof.new_file, (indentation_faults, proof)
        case Rename() | Generated():
            pass
        case _:
            assert_never(proof)
    for lines in texts:
        yield lines.file, (text_of, lines)


def _covered(proof: Proof) -> Iterable[Lines]:
    """The lines that the proof speaks of."""
    match proof:
        case Format(site) | Repeat(site):
            return site.lines
        case SortedImports(file, imports):
            return lines_of(file, file, imports)
        case Copy(lines, _, stretches):
            return [lines._replace(first=span.new_start, stop=span.new_stop) for span in stretches]
        case Removal(file, first, stop):
            return [Lines(OLD, file, first, stop)]
        case Move(old_file, new_file, stretches):
            return lines_of(old_file, new_file, stretches)
        case Rename() | Generated():
            return []
        case _:
            assert_never(proof)


def _uncovered(proof: Proof, hunks: Sequence[Hunk]) -> list[Lines]:
    """The other lines of its hunks, one by one."""
    if isinstance(proof, Generated):
        return []
    covered = {(side, file, line) for side, file, first, stop in _covered(proof) for line in range(first, stop)}
    held = ((side, hunk.path, line) for hunk in hunks for side in (OLD, NEW) for line in hunk.span.on(side))
    return [Lines(side, file, line, line + 1) for side, file, line in held if (side, file, line) not in covered]


def _faults(replay: Replay, proof: Proof, hunks: Sequence[Hunk]) -> Iterator[str]:
    if any(replay.policies[hunk.path].hold for hunk in hunks):
        yield "its file is held for close reading"
    kind = "rename" if isinstance(proof, Rename) else "text"
    if not isinstance(proof, Generated) and any(hunk.kind != kind for hunk in hunks):
        yield "it is not the kind of hunk that its proof is for"
    filled = {lines for lines in _uncovered(proof, hunks) if replay.answer(text_of, lines).tokens}
    if isinstance(proof, Move):
        filled -= drawn_at_landing(replay, proof)
    if filled:
        yield "it has lines that its proof does not cover"
    match proof:
        case Format(site):
            yield from place_faults(replay, site)
            yield from replay.answer(format_faults, site)
        case SortedImports():
            yield from replay.answer(import_faults, proof)
        case Repeat():
            yield from repeat_faults(replay, proof)
        case Copy():
            yield from copy_faults(replay, proof)
        case Removal():
            yield from removal_faults(replay, proof, hunks)
        case Move():
            yield from move_faults(replay, proof)
            if _is_in_place(hunks):
                yield from replay.answer(indentation_faults, proof)
        case Rename():
            yield from rename_faults(replay, proof, hunks)
        case Generated():
            if not all(replay.policies[hunk.path].generated for hunk in hunks):
                yield "no rule of the target says that it is generated"
        case _:
            assert_never(proof)
