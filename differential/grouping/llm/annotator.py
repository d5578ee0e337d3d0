"""Annotations from a model. They are cached by passage, so an amendment costs only the passages that it changes."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

from differential.cache import Cache
from differential.grouping.audit import AnnotationAudit, PinnedAnnotation, line_of
from differential.grouping.backends.connection import Connection
from differential.grouping.choose import Background
from differential.grouping.llm.asking import Answer, Asker
from differential.grouping.llm.passages import Passage, material_of
from differential.grouping.llm.question import ANNOTATE, Preamble, instructions_of, pack, room_for
from differential.model.classification import Classification
from differential.model.plan import Annotation
from differential.similarity.hashing import canonical_hash
from differential.version import __version__


class _Result(NamedTuple):
    """Of one passage."""

    annotations: list[tuple[int, Annotation]]  # Each with its position in its reply, where the gravest come first.
    dropped: int = 0


class Annotator:
    def __init__(
        self, classification: Classification, background: Background, connection: Connection, cache: Cache
    ) -> None:
        self._audit, self._cache = AnnotationAudit(classification, connection.name), cache
        material = material_of(classification, background, room_for(ANNOTATE, connection)[0])
        self._passages = {passage.entry.id: passage for passage in material.passages}
        explanations, asked = material.explanations, (connection.identity, instructions_of(ANNOTATE), __version__)
        # As it is asked now, and then as it would have been before each of the latest commits.
        self._versions = [canonical_hash((asked, explanations[:stop])) for stop in range(len(explanations), 0, -1)]
        self._results = dict(self._recall())
        self.cached = len(self._results)
        unknown = [passage.entry for name, passage in self._passages.items() if name not in self._results]
        self.questions = pack(ANNOTATE, Preamble(explanation=tuple(chain(*explanations))), unknown, connection)

    @property
    def annotations(self) -> list[Annotation]:
        """The first of every reply come before the second of any."""
        found = (each for name in self._passages if name in self._results for each in self._results[name].annotations)
        return [annotation for _, annotation in sorted(found, key=lambda each: each[0])]

    @property
    def dropped(self) -> int:
        return sum(result.dropped for result in self._results.values())

    @property
    def unanswered(self) -> list[str]:
        """The files of which some code has had no answer."""
        return list(dict.fromkeys(each.path for name, each in self._passages.items() if name not in self._results))

    def ask(self, asker: Asker) -> None:
        asker.hits += self.cached
        for answer in asker.ask(self.questions, "Annotating passages"):
            results = self._results_in(answer)
            self._results |= results
            self._cache.put_all(dict(self._saved(self._passages[name], each) for name, each in results.items()))

    def _results_in(self, answer: Answer) -> dict[str, _Result]:
        """What belongs to no passage of the question goes with the first."""
        names = [entry.id for entry in answer.question.entries]
        homes = {(self._passages[name].path, line): name for name in names for line in self._passages[name].lines}
        results, dropped = {name: _Result([]) for name in names}, 0
        for rank, placed in enumerate(map(self._audit.placed, answer.proposal.annotations)):
            if isinstance(placed, Annotation):
                results[homes.get((placed.path, line_of(placed)), names[0])].annotations.append((rank, placed))
            else:
                dropped += 1
        return results | {names[0]: results[names[0]]._replace(dropped=dropped)}

    def _saved(self, passage: Passage, result: _Result) -> tuple[str, bytes]:
        """A fault may be mended in the code that a passage uses. So a result with annotations rests on that too."""
        plain, tied = self._keys(passage, self._versions[:1])
        rows = [(rank, *self._audit.pinned(annotation)) for rank, annotation in result.annotations]
        return tied if rows else plain, json.dumps([rows, result.dropped]).encode()

    def _recall(self) -> Iterator[tuple[str, _Result]]:
        keys = {name: self._keys(passage, self._versions) for name, passage in self._passages.items()}
        saved = self._cache.get_all(chain(*keys.values()))
        for name, own in keys.items():
            with suppress(ValueError, TypeError):  # It has none, or one that is forged.
                rows, dropped = json.loads(next((saved[key] for key in own if key in saved), b""))
                found = [(int(rank), self._audit.unpinned(PinnedAnnotation(*map(str, rest)))) for rank, *rest in rows]
                if len(fitting := [(rank, each) for rank, each in found if each]) == len(found):
                    yield name, _Result(fitting, int(dropped))

    def _keys(self, passage: Passage, versions: Iterable[str]) -> list[str]:
        return [canonical_hash((each, passage.entry.digest, uses)) for each in versions for uses in ("", passage.uses)]
