"""Looks up dotted paths, a column at a time, in an Arrow table or in decoded JSON."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, Protocol

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

Conversion = Callable[[Any], str | None]
NO_STRING = pa.scalar(None, pa.string())


@lru_cache(maxsize=1 << 15)
def plain(name: str) -> str:
    """A name without its letter case and punctuation. A leading underscore counts: `_id` is not `id`."""
    return re.sub(r"(?<!^)_|\W", "", name.strip().casefold()) or name


def text_only(value: Any) -> str | None:
    return value if isinstance(value, str) else None


def scalar(value: Any) -> str | None:
    """Numbers stay as written. MongoDB wraps them, as in {"$date": {"$numberLong": "1694676736000"}}."""
    while isinstance(value, dict) and len(value) == 1 and next(iter(value)).startswith("$"):
        [value] = value.values()
    if value is None or isinstance(value, str):
        return value
    return None if isinstance(value, dict | list) else _json(value)


def anything(value: Any) -> str | None:
    return _json(value) if (simple := scalar(value)) is None and value is not None else simple


def _json(value: Any) -> str:
    return msgspec.json.encode(value, enc_hook=str).decode()


class Columns(Protocol):
    def strings(self, path: str, convert: Conversion) -> pa.Array | None:
        """None if no record has the path. `convert` decides about values that are not strings."""

    def under(self, path: str) -> "Columns | None":
        """The columns of the object at the path."""


class TableColumns:
    def __init__(self, columns: dict[str, pa.Array]) -> None:
        self._columns = columns
        self._names = {plain(name): name for name in reversed(columns)}

    def strings(self, path: str, convert: Conversion) -> pa.Array | None:
        column = self._columns.get(path if path in self._columns else self._names.get(plain(path), path))
        if column is None or (convert is text_only and not is_textual(column.type)):
            return None
        return to_strings(column, convert)

    def under(self, path: str) -> Columns | None:
        prefix = f"{path}."
        inner = {
            name.removeprefix(prefix): column
            for name, column in self._columns.items()
            if name.startswith(prefix)
        }
        return TableColumns(inner) if inner else None


class ObjectColumns:
    def __init__(self, objects: Sequence[dict[str, Any]]) -> None:
        self._objects = objects
        self._keys: dict[str, list[str]] = {}
        for key in sorted(set().union(*objects)):
            self._keys.setdefault(plain(key), []).append(key)
        self._inner: dict[str, ObjectColumns | None] = {}

    def strings(self, path: str, convert: Conversion) -> pa.Array | None:
        found = []
        if values := self._values(path):
            if not set(map(type, values)) <= {str, type(None)}:
                values = [
                    str(value) if type(value) is int and convert is not text_only else convert(value)
                    for value in values
                ]
            found.append(pa.array(values, pa.string()))
        first, dot, rest = path.partition(".")
        if dot and (inner := self._child(first)) and (nested := inner.strings(rest, convert)) is not None:
            found.append(nested)
        return pc.coalesce(*found) if len(found) > 1 else next(iter(found), None)

    def under(self, path: str) -> Columns | None:
        first, dot, rest = path.partition(".")
        inner = self._child(first)
        return inner.under(rest) if inner and dot else inner

    def _values(self, name: str) -> list[Any]:
        values: list[Any] = []
        for key in sorted(self._keys.get(plain(name), ()), key=name.__ne__):
            more = [record.get(key) for record in self._objects]
            values = [b if a is None else a for a, b in zip(values, more, strict=True)] if values else more
        return values

    def _child(self, name: str) -> "ObjectColumns | None":
        if name not in self._inner:
            objects = [value if type(value) is dict else _as_object(value) for value in self._values(name)]
            self._inner[name] = ObjectColumns(objects) if any(objects) else None
        return self._inner[name]


_EMPTY: dict[str, Any] = {}


def _as_object(value: Any) -> dict[str, Any]:
    return {str(index): item for index, item in enumerate(value)} if type(value) is list else _EMPTY


def is_textual(kind: pa.DataType) -> bool:
    if pa.types.is_dictionary(kind):
        kind = kind.value_type
    return kind in (pa.string(), pa.large_string(), pa.string_view(), pa.binary(), pa.large_binary())


def to_strings(column: pa.Array, convert: Conversion = anything) -> pa.Array:
    kind = column.type
    if pa.types.is_timestamp(kind):
        clock = column.cast(pa.timestamp("us"), safe=False).cast(pa.string())
        return pc.binary_join_element_wise(clock, "Z", "") if kind.tz else clock
    try:
        return column.cast(pa.string())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        values = column.to_pylist()
        texts = (value.decode(errors="replace") if isinstance(value, bytes) else value for value in values)
        return pa.array(map(convert, texts), pa.string())
