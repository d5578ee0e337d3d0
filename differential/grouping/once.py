"""The grouper and the order ask some of the same questions of a classification."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar, cast

from differential.model.classification import Classification

Answer = TypeVar("Answer")


def once(work: Callable[[Classification], Answer]) -> Callable[[Classification], Answer]:
    """Keeps the answer on the classification, as a cached property would. Callers must not alter it."""

    @wraps(work)
    def ask(classification: Classification) -> Answer:
        kept = vars(classification)
        if work.__name__ not in kept:
            kept[work.__name__] = work(classification)
        return cast(Answer, kept[work.__name__])

    return ask
