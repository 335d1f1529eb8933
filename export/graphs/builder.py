"""Writes ONNX graphs by hand, with int8 matrix products.

All scales are static, so that a tweet's score does not depend on its batch.
"""

from dataclasses import dataclass
from itertools import count
from typing import Any, Self

import numpy as np
from onnx import GraphProto, NodeProto, TensorProto, helper, numpy_helper
from torch import Tensor

from pipelines.text.buffers import Array

OPSET = 18
_RUNTIME_DOMAIN = "com.microsoft"
_RUNTIME_OPS = {"MatMulIntegerToFloat", "QLinearAdd", "QLinearConv"}
# With 7-bit weights, pairs of products fit the 16-bit sums of x86 processors that lack VNNI.
_WEIGHT_STEPS = 63


@dataclass(frozen=True)
class Scale:
    """A uint8 `q` stands for `step * (q - zero)`."""

    step: float
    zero: int

    @classmethod
    def spanning(cls, low: float, high: float) -> Self:
        step = max(max(high, 0) - min(low, 0), 1e-6) / 255
        return cls(step, round(-min(low, 0) / step))

    def quantise(self, values: Array) -> Array:
        steps: Array = np.rint(values / self.step) + self.zero
        return steps.clip(0, 255).astype(np.uint8)

    @property
    def inputs(self) -> tuple[Array, Array]:
        return np.array(self.step, np.float32), np.array(self.zero, np.uint8)


def as_array(weights: Tensor) -> Array:
    return weights.detach().float().cpu().numpy()


def quantise_weights(weights: Array) -> tuple[Array, Array]:
    """(outputs, inputs) to int8, with a step for each output."""
    steps = np.maximum(np.abs(weights).max(1), 1e-8) / _WEIGHT_STEPS
    return np.rint(weights / steps[:, None]).astype(np.int8), steps.astype(np.float32)


class Graph:
    """Values are names. Arrays and lists given as inputs become constants."""

    def __init__(self, prefix: str = "v") -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []
        self._names = (f"{prefix}{number}" for number in count())

    def many(self, outputs: int, op: str, *inputs: Any, **attributes: Any) -> list[str]:
        names = [next(self._names) for _ in range(outputs)]
        domain = _RUNTIME_DOMAIN if op in _RUNTIME_OPS else None
        self.nodes.append(
            helper.make_node(op, [self._value(i) for i in inputs], names, domain=domain, **attributes)
        )
        return names

    def __call__(self, op: str, *inputs: Any, **attributes: Any) -> str:
        return self.many(1, op, *inputs, **attributes)[0]

    def look_up(self, table: Array, ids: str) -> tuple[str, Scale]:
        """The table's rows, as uint8."""
        scale = Scale.spanning(float(table.min()), float(table.max()))
        return self("Gather", scale.quantise(table), ids), scale

    def linear(self, values: str, scale: Scale, weights: Array, bias: Array | None = None) -> str:
        """From uint8 to float. `weights` are (outputs, inputs)."""
        matrix, steps = quantise_weights(weights)
        step, zero = scale.inputs
        offset = [] if bias is None else ["", bias.astype(np.float32)]
        return self("MatMulIntegerToFloat", values, matrix.T, step, steps, zero, *offset)

    def convolve(
        self, values: str, scale: Scale, weights: Array, bias: Array, result: Scale, width: int = 1
    ) -> str:
        """From uint8 (batch, places, inputs) to uint8. `weights` are (outputs, width * inputs)."""
        matrix, steps = quantise_weights(weights)
        kernel = matrix.reshape(len(matrix), width, -1).transpose(0, 2, 1)
        offset = np.rint(bias / (scale.step * steps)).astype(np.int32)
        constants = (*scale.inputs, kernel, steps, np.zeros(len(steps), np.int8), *result.inputs, offset)
        return self("QLinearConv", values, *constants, pads=[width // 2] * 2, channels_last=1)

    def attend(self, states: str, scores: str) -> str:
        """(tweets, length, size) to (tweets, size), by the softmax of scores: (tweets, length, 1)."""
        weights = self("Softmax", self("Reshape", scores, [0, 1, -1]), axis=2)
        return self("Flatten", self("MatMul", weights, states))

    def subgraph(self, inputs: dict[str, int], outputs: dict[str, int]) -> GraphProto:
        """`inputs` and `outputs` map names to element types."""
        ins, outs = (
            [helper.make_tensor_value_info(n, t, None) for n, t in side.items()] for side in (inputs, outputs)
        )
        return helper.make_graph(self.nodes, next(self._names), ins, outs, self.constants)

    def serialise(self, logits: str) -> bytes:
        self.nodes.append(helper.make_node("Identity", [logits], ["logits"]))
        tokens = helper.make_tensor_value_info("tokens", TensorProto.INT32, ["tweets", "length"])
        result = helper.make_tensor_value_info("logits", TensorProto.FLOAT, ["tweets", "outputs"])
        graph = helper.make_graph(self.nodes, "tweetsift", [tokens], [result], self.constants)
        opsets = [helper.make_opsetid("", OPSET), helper.make_opsetid(_RUNTIME_DOMAIN, 1)]
        serialised: bytes = helper.make_model(graph, opset_imports=opsets, ir_version=9).SerializeToString()
        return serialised

    def _value(self, value: Any) -> str:
        if isinstance(value, str):
            return value
        self.constants.append(numpy_helper.from_array(np.asarray(value), next(self._names)))
        return self.constants[-1].name
