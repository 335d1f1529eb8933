"""Looks up dotted paths, a column at a time, in an Arrow table or in decoded JSON."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import repeat
from operator import attrgetter, is_
from typing import Any, Protocol

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

Conversion = Callable[[Any], str | None]
NO_STRING = pa.nulls(1, pa.string())[0]  # pa.scalar would import pandas
_EMPTY: dict[str, Any] = {}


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
    return None if isinstance(value, dict | list | msgspec.Struct) else as_json(value)


def anything(value: Any) -> str | None:
    return as_json(value) if (simple := scalar(value)) is None and value is not None else simple


def as_json(value: Any) -> str:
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
        self._inner: dict[tuple[str, bool], ObjectColumns | None] = {}

    def strings(self, path: str, convert: Conversion) -> pa.Array | None:
        found = [_convert_all(values, convert)] if (values := self._values(path)) else []
        first, dot, rest = path.partition(".")
        if (
            dot
            and (inner := self._child(first, rest[:1].isdigit()))
            and (nested := inner.strings(rest, convert)) is not None
        ):
            found.append(nested)
        return pc.coalesce(*found) if len(found) > 1 else next(iter(found), None)

    def under(self, path: str) -> Columns | None:
        first, dot, rest = path.partition(".")
        inner = self._child(first, rest[:1].isdigit())
        return inner.under(rest) if inner and dot else inner

    def _values(self, name: str) -> list[Any]:
        values: list[Any] = []
        for key in sorted(self._keys.get(plain(name), ()), key=name.__ne__):
            more = list(map(dict.get, self._objects, repeat(key)))
            values = [b if a is None else a for a, b in zip(values, more, strict=True)] if values else more
        return values

    def _child(self, name: str, indexed: bool) -> "ObjectColumns | None":
        if (name, indexed) not in self._inner:
            values = map(_by_index, self._values(name)) if indexed else self._values(name)
            objects = [value if type(value) is dict else _EMPTY for value in values]
            self._inner[name, indexed] = ObjectColumns(objects) if any(objects) else None
        return self._inner[name, indexed]


class StructColumns:
    """Of structs of one type, whose fields are named exactly as the paths are."""

    def __init__(self, structs: Sequence[msgspec.Struct]) -> None:
        self._structs = structs
        self._inner: dict[str, StructColumns | None] = {}

    def strings(self, path: str, convert: Conversion) -> pa.Array | None:
        outer, _, name = path.rpartition(".")
        columns = self.under(outer) if outer else self
        return _convert_all(values, convert) if columns and (values := columns._values(name)) else None

    def under(self, path: str) -> "StructColumns | None":
        first, dot, rest = path.partition(".")
        if first not in self._inner:
            values = self._values(first)
            self._inner[first] = None
            if isinstance(some := next(filter(None, values), None), msgspec.Struct):
                blank = type(some)()
                self._inner[first] = StructColumns([value or blank for value in values])
        inner = self._inner[first]
        return inner.under(rest) if inner and dot else inner

    def _values(self, name: str) -> list[Any]:
        if name not in self._structs[0].__struct_fields__:
            return []
        values = list(map(attrgetter(name), self._structs))
        return [] if all(map(is_, values, repeat(None))) else values


def _by_index(value: Any) -> Any:
    return {str(index): item for index, item in enumerate(value)} if type(value) is list else value


def _convert_all(values: list[Any], convert: Conversion) -> pa.Array:
    with suppress(pa.ArrowTypeError):
        return pa.array(values, pa.string())
    if convert is not text_only and set(map(type, values)) <= {int, type(None)}:
        with suppress(OverflowError):
            return pa.array(values, pa.int64()).cast(pa.string())
    return pa.array(list(map(convert, values)), pa.string())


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
