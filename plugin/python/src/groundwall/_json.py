"""Python values as the JSON that a gate judges."""

import dataclasses
import json
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python


def encode(value: Any) -> bytes:
    """Return value as JSON, or raise TypeError or ValueError. Nothing is repaired."""
    text = json.dumps(value, default=_plain, allow_nan=False, ensure_ascii=False, separators=(",", ":"))
    return text.encode(errors="backslashreplace")  # half a surrogate pair goes as its escape, for the gate to judge


def record(result: Any) -> tuple[Any, bool]:
    """Return a tool's result as JSON can hold it, and whether something was lost.

    The tool has already run, so its result is recorded as far as it can be.
    """
    try:
        encode(result)
    except (TypeError, ValueError, RecursionError):
        return str(result).encode(errors="replace").decode(), True
    return result, False


def _plain(value: Any) -> Any:
    if isinstance(value, Decimal):  # pydantic would write a string, which no numeric contract accepts
        number = float(value)
        if Decimal(repr(number)) != value:
            raise ValueError(f"JSON cannot hold {value} exactly")
        return number
    if isinstance(value, BaseModel):
        return value.model_dump(by_alias=True)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "__next__"):
        raise TypeError("an iterator cannot be read without using it up")
    return to_jsonable_python(value)
