"""How the annotations of every source enter a plan, and which hunks they open. See spec/plan.md."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from differential.model.change import NEW, OLD
from differential.model.classification import Classification, HunkFinder
from differential.model.plan import Annotation
from differential.model.proof import Lines
from differential.text import printable, shorten

LONGEST_SOURCE = 40  # It stands before the text, on the same row.
LONGEST_TEXT = 500  # Five rows of a terminal.


def annotated(classification: Classification, annotations: Iterable[Annotation]) -> Classification:
    """With these beside those that it has, each once, in the order of files and lines. No hunk is read less."""
    by_path: dict[str, list[Annotation]] = defaultdict(list)
    for annotation in dict.fromkeys([*classification.annotations, *map(_as_text, annotations)]):
        by_path[annotation.path].append(annotation)
    kept = tuple(
        annotation
        for path in classification.change.files
        for annotation in sorted(by_path[path], key=lambda each: each.line)
    )
    if kept == classification.annotations:
        return classification
    return replace(classification, annotations=kept, opened=frozenset(_opened(kept, classification)))


def _as_text(annotation: Annotation) -> Annotation:
    """One line, with nothing in it that a terminal would obey."""
    source, text = (" ".join(words.split()) for words in (annotation.source, annotation.text))
    return replace(
        annotation, source=printable(shorten(source, LONGEST_SOURCE)), text=printable(shorten(text, LONGEST_TEXT))
    )


def _opened(annotations: Iterable[Annotation], classification: Classification) -> Iterator[str]:
    finder = HunkFinder(classification.hunks)
    for each in annotations:
        if not each.is_finding:
            continue
        if each.old_line:
            lines = Lines(OLD, each.path, each.old_line - 1, each.old_line)
        else:
            lines = Lines(NEW, each.path, each.line - 1, each.end_line)
        yield from (hunk.id for hunk in finder.holding(lines))
