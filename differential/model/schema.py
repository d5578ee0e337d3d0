"""The plan as a pydantic model, for the Python API and the JSON schema. No command imports it, since pydantic is slow.

Each model is made from the published fields of the record of the same name.
"""

from collections.abc import Sequence
from functools import cache, reduce
from operator import or_
from types import GenericAlias, UnionType
from typing import TYPE_CHECKING, Any, Union, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field, create_model

from differential.model import plan
from differential.model.published import PUBLISHED

# Absent values are null, never omitted.
_CONFIG = ConfigDict(defer_build=True, json_schema_serialization_defaults_required=True)


@cache
def _model(record: Any) -> type[BaseModel]:
    fields = {name: _field(record, name) for name in PUBLISHED[record]}
    model: type[BaseModel] = create_model(record.__name__, __config__=_CONFIG, __module__=__name__, **fields)
    globals()[record.__name__] = model  # Where pickle looks for it.
    return model


def _field(record: Any, name: str) -> Any:
    own = record.__dataclass_fields__.get(name)
    if own is None:
        derived = getattr(record, name)
        return _type(derived.fget.__annotations__["return"]), Field(description=derived.__doc__)
    default = ... if own.metadata["required"] else [] if own.default == () else own.default
    return _type(own.type), Field(default, description=own.metadata["description"])


def _type(annotation: Any) -> Any:
    """With models in place of records, and lists in place of other sequences."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin in (Sequence, tuple):
        return GenericAlias(list, _type(arguments[0]))
    if origin in (Union, UnionType):
        return reduce(or_, map(_type, arguments))
    return _model(annotation) if annotation in PUBLISHED else annotation


if TYPE_CHECKING:

    class Plan(plan.Plan, BaseModel):  # type: ignore[misc]
        """Its fields have the names and the types of the record's."""

else:
    Plan = _model(plan.Plan)
