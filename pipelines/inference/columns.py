"""A task's answers as Arrow columns."""

import json

import numpy as np
import pyarrow as pa

from pipelines.inference.tasks import Task
from pipelines.text.buffers import Array, bitmap, offsets_of, string_array, to_arrow

TOP_CLASSES = 5
_RANKED = pa.list_(pa.struct([("label", pa.string()), ("prob", pa.float32())]))
ROW_FIELDS = [("unlabeled", pa.string()), ("duplicate_key", pa.int64()), ("model", pa.string())]


def task_fields(task: Task) -> list[tuple[str, pa.DataType]]:
    answer = [(task.name, pa.string() if task.labels else pa.bool_()), (f"{task.name}_prob", pa.float32())]
    return [*answer, (f"{task.name}_top", _RANKED)] if task.labels else answer


def with_pandas_metadata(schema: pa.Schema) -> pa.Schema:
    """Makes pandas read booleans as its nullable kind, so that `df[df.disaster]` works beside nulls."""
    columns = [
        {
            "name": field.name,
            "field_name": field.name,
            "pandas_type": "bool",
            "numpy_type": "boolean",
            "metadata": None,
        }
        for field in schema
        if field.type == pa.bool_()
    ]
    described = {"index_columns": [], "column_indexes": [], "columns": columns}
    return schema.with_metadata({**(schema.metadata or {}), b"pandas": json.dumps(described)})


class TaskColumns:
    def __init__(self, task: Task) -> None:
        self.task = task
        self._names = string_array([*task.labels, task.otherwise or ""])

    def build(self, probability: Array, labelled: Array, allowed: Array) -> list[pa.Array]:
        """`allowed` is where the task's `only_if` says yes."""
        shown = labelled if self.task.otherwise else labelled & allowed
        if not self.task.labels:
            return [to_arrow(probability >= self.task.threshold, shown), to_arrow(probability, shown)]
        best = np.where(allowed, probability.argmax(1), len(self.task.labels))
        label = self._names.take(to_arrow(best, shown))
        return [label, to_arrow(probability.max(1), shown), self._ranked(probability[shown], shown)]

    def _ranked(self, probability: Array, shown: Array) -> pa.Array:
        order = (-probability).argsort(1)[:, :TOP_CLASSES]
        values = probability[np.arange(len(order))[:, None], order]
        children = [self._names.take(to_arrow(order.ravel())), to_arrow(values.ravel())]
        pairs = pa.Array.from_buffers(_RANKED.value_type, order.size, [None], children=children)
        offsets = pa.py_buffer(offsets_of(shown * order.shape[1]).astype(np.int32))
        return pa.Array.from_buffers(_RANKED, len(shown), [bitmap(shown), offsets], children=[pairs])
