"""How the annotations of every source enter a plan, and which hunks they open. See spec/plan.md."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from differential.masking import Secrets
from differential.model.change import NEW, OLD
from differential.model.classification import Classification, HunkFinder
from differential.model.plan import Annotation
from differential.model.proof import Lines
from differential.text import printable, shorten

LONGEST_SOURCE = 40  # It stands before the text, on the same row.
LONGEST_TEXT = 500  # Five rows of a terminal.
MOST_MASKED = 2_000  # Characters. So much more than is kept, so that no cut splits a secret.


def annotated(classification: Classification, annotations: Iterable[Annotation]) -> Classification:
    """With these beside those that it has, each once, in the order of files and lines. No hunk is read less."""
    by_path: dict[str, list[Annotation]] = defaultdict(list)
    secrets = Secrets(())
    cleaned = (
        replace(each, source=_line(each.source, LONGEST_SOURCE, secrets), text=_line(each.text, LONGEST_TEXT, secrets))
        for each in annotations
    )
    for annotation in dict.fromkeys([*classification.annotations, *cleaned]):
        by_path[annotation.path].append(annotation)
    kept = tuple(
        annotation
        for path in classification.change.files
        for annotation in sorted(by_path[path], key=lambda each: each.line)
    )
    if kept == classification.annotations:
        return classification
    return replace(classification, annotations=kept, opened=frozenset(_opened(kept, classification)))


def _line(text: str, width: int, secrets: Secrets) -> str:
    """With nothing that a terminal would obey. It is masked first, since one line may name a secret on the next."""
    return printable(shorten(" ".join(secrets.masked(text[:MOST_MASKED]).split()), width))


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
