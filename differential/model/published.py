"""Which fields of a value are published as JSON, and what each means.

A field is published under its own name, in the order in which the class gives it. Its description is its documentation
in the schema. Any other field is for the program alone.
"""

from dataclasses import MISSING, Field, dataclass, field, fields
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar, dataclass_transform

T = TypeVar("T")

PUBLISHED: dict[type, tuple[str, ...]] = {}  # The names, for each class that is a `record`.

if TYPE_CHECKING:
    derived = property
else:

    class derived(property):
        """A property that is published. Its docstring is its description."""


def published(description: str, *, default: Any = MISSING, required: bool = False, kw_only: bool = False) -> Any:
    """With `required`, the default only stands in until a stage sets the field, and JSON that lacks it is invalid."""
    metadata = {"description": description, "required": required or default is MISSING}
    return field(default=default, kw_only=kw_only, metadata=metadata)


@dataclass_transform(frozen_default=True, field_specifiers=(published, field))
def record(kind: type[T]) -> type[T]:
    """A frozen dataclass with published fields."""
    PUBLISHED[kind] = tuple(
        name
        for name, member in vars(kind).items()
        if isinstance(member, derived) or (isinstance(member, Field) and member.metadata)
    )
    return dataclass(frozen=True)(kind)


def published_fields(value: object) -> dict[str, Any]:
    """One level deep, which is what `json.dumps` asks of its `default`."""
    return {name: getattr(value, name) for name in PUBLISHED[type(value)]}


@cache
def internal_defaults(kind: Any) -> dict[str, Any]:
    """The changes that make a value forget what only the stages needed."""
    return {each.name: each.default for each in fields(kind) if not each.metadata and each.default is not MISSING}
