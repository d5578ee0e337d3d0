"""What an agent handed in, kept for the later plans of its change. See spec/backends.md."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from differential.cache import Cache
from differential.grouping.audit import AnnotationAudit, PinnedAnnotation, backfill
from differential.grouping.gate import offered_classes
from differential.model.classification import Classification, Grouping
from differential.model.plan import Group, ShapeClass
from differential.similarity.hashing import canonical_hash
from differential.text import count

AGENT = "agent"  # In place of a backend's name.
STATE_DIGITS = 16  # Few enough to copy without a slip. It guards against mistakes, and the audit against the rest.
FORMAT = 1  # It is in every key, so an answer in another format is never found.

_GROUP_FIELDS = ("label", "description", "reason", "effort", "check")
_GROUPING_FIELDS = ("summary", "coverage", "dropped_annotations")
_GROUPING_LISTS = ("missing", "duplicated", "hallucinated")

Stored = dict[str, Any]  # JSON that `keep` wrote.


def state_of(classes: Iterable[ShapeClass]) -> str:
    """Equal while each id stands for the same hunks, so that a rebase, a commit or a mark leaves it as it is."""
    return canonical_hash([(shape.id, [hunk.digest for hunk in shape.hunks]) for shape in classes])[:STATE_DIGITS]


class KeptAnswer:
    """Each review has one at most. It also serves the very same change under any other name."""

    def __init__(self, store: Cache, review: str, classification: Classification) -> None:
        self._store, self._classification = store, classification
        self._offered = offered_classes(classification)
        self._state = state_of(classification.classes.values())  # With generated files: the summary is of it all.
        self._review_key, self._state_key = f"{FORMAT} review {canonical_hash(review)}", f"{FORMAT} {self._state}"

    def keep(self, grouping: Grouping) -> None:
        classes, audit = self._classification.classes, AnnotationAudit(self._classification, AGENT)
        groups = [
            {
                "fields": {name: getattr(group, name) for name in _GROUP_FIELDS},
                "ids": group.class_ids,
                "hunks": [hunk.digest for name in group.class_ids for hunk in classes[name].hunks],
            }
            for group in grouping.groups
            if not group.backfill
        ]
        answer = {name: getattr(grouping, name) for name in (*_GROUPING_FIELDS, *_GROUPING_LISTS)}
        answer |= {"state": self._state, "groups": groups, "annotations": list(map(audit.pinned, grouping.annotations))}
        self._store.put_all({self._review_key: json.dumps(answer).encode(), self._state_key: self._review_key.encode()})

    def forget(self) -> None:
        self._store.put_all(dict.fromkeys(self._answers(), b""))

    def grouping(self) -> Grouping | None:
        """None if there is no answer, or nothing of it fits any more."""
        answer = next(iter(self._answers().values()), None)
        if answer is None:
            return None
        audit = AnnotationAudit(self._classification, AGENT)
        annotations = list(filter(None, (audit.unpinned(PinnedAnnotation(*each)) for each in answer["annotations"])))
        if answer["state"] == self._state:
            groups = [Group(**group["fields"], class_ids=tuple(group["ids"])) for group in answer["groups"]]
            facts = {name: answer[name] for name in _GROUPING_FIELDS}
            facts |= {name: tuple(answer[name]) for name in _GROUPING_LISTS}
            whole = Grouping((*groups, *backfill(answer["missing"])), AGENT, **facts)
            return replace(whole, annotations=tuple(annotations))

        from differential.grouping.local import group_locally

        groups, left = self._fitting(answer["groups"])
        if not (groups or annotations):
            return None
        incomplete = "The agent answered for another version or part of this change. Only what still fits is kept."
        if left:
            incomplete += f" local grouped {len(left):,} of {count(len(self._offered), 'class', 'classes')}."
        groups += group_locally(left, self._classification)
        return audit.added_to(Grouping(tuple(groups), AGENT, incomplete=incomplete), annotations, 0)

    def _answers(self) -> dict[str, Stored]:
        """By key: the one for this very state, and then the one for this review."""
        twin = (self._store.get(self._state_key) or b"").decode()
        saved = self._store.get_all([twin, self._review_key])
        answers = {key: json.loads(data) for key, data in saved.items() if data}
        return {key: each for key, each in answers.items() if key == self._review_key or each["state"] == self._state}

    def _fitting(self, stored: Sequence[Stored]) -> tuple[list[Group], list[ShapeClass]]:
        """A class stays in a group that had at least half of its lines. The other classes are given too."""
        group_of = {digest: at for at, group in enumerate(stored) for digest in group["hunks"]}
        members: dict[int | None, list[ShapeClass]] = defaultdict(list)
        for shape in self._offered:
            lines: Counter[int | None] = Counter()
            for hunk in shape.hunks:
                lines[group_of.get(hunk.digest)] += hunk.size or 1
            homes = (at for at in lines if at is not None and 2 * lines[at] >= lines.total())
            members[next(homes, None)].append(shape)
        groups = [
            Group(**group["fields"], class_ids=tuple(shape.id for shape in members[at]))
            for at, group in enumerate(stored)
            if members[at]
        ]
        return groups, members[None]
