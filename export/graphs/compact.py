"""The compact net in int8, from the embedding to the pooling."""

from collections import defaultdict

import numpy as np
import torch
from torch import Tensor, nn

from export.graphs.builder import Graph, Scale, as_array, quantise_weights
from modeling.nets.compact import PAIR_MULTIPLIER, Compact
from pipelines.text.buffers import Array
from pipelines.text.ragged import Ragged

# Room for values beyond those that the sample shows.
_HEADROOM = 1.1


def compact_graph(net: Compact, sample: Ragged) -> bytes:
    seen = _observe(net, sample)
    graph = Graph()
    states, scale = _look_up(graph, net.embedding, "tokens")
    if net.pairs is not None:
        previous = graph("Slice", graph("Pad", "tokens", [0, 1, 0, 0]), [0], [-1], [1])
        hashes = graph("Add", graph("Mul", previous, np.int32(PAIR_MULTIPLIER)), "tokens")
        pairs, pair_scale = _look_up(
            graph, net.pairs, graph("Mod", hashes, np.int32(net.config.pair_buckets))
        )
        summed = seen[net.convolutions[0]][0]
        states, scale = (
            graph("QLinearAdd", states, *scale.inputs, pairs, *pair_scale.inputs, *summed.inputs),
            summed,
        )
    for convolution, following in zip(net.convolutions, [*net.convolutions[1:], net.attention], strict=True):
        update_scale, summed = seen[convolution][1], seen[following][0]
        update = _convolve(graph, states, scale, convolution, update_scale)
        states = graph("QLinearAdd", states, *scale.inputs, update, *update_scale.inputs, *summed.inputs)
        scale = summed
    floats = graph("DequantizeLinear", states, *scale.inputs)
    attended = graph.attend(floats, graph("MatMul", floats, as_array(net.attention.weight)[0]))
    pooled = graph("Concat", attended, graph("ReduceMax", floats, [1], keepdims=0), axis=1)
    quantised = graph("QuantizeLinear", pooled, *scale.inputs)
    hidden = graph(
        "Relu", graph.linear(quantised, scale, as_array(net.hidden.weight), as_array(net.hidden.bias))
    )
    return graph.serialise(graph("Gemm", hidden, as_array(net.head.weight).T, as_array(net.head.bias)))


def _look_up(graph: Graph, embedding: nn.Embedding, ids: str) -> tuple[str, Scale]:
    table = as_array(embedding.weight)
    scale = Scale.spanning(float(table.min()), float(table.max()))
    return graph("Gather", scale.quantise(table), ids), scale


def _convolve(graph: Graph, states: str, scale: Scale, layer: nn.Module, result: Scale) -> str:
    """The result's scale starts at zero, which is the ReLU."""
    assert isinstance(layer, nn.Linear)
    matrix, steps = quantise_weights(as_array(layer.weight))
    kernel = matrix.reshape(len(matrix), 3, -1).transpose(0, 2, 1)
    bias = np.rint(as_array(layer.bias) / (scale.step * steps)).astype(np.int32)
    weights = (kernel, steps, np.zeros(len(steps), np.int8))
    return graph(
        "QLinearConv", states, *scale.inputs, *weights, *result.inputs, bias, pads=[1, 1], channels_last=1
    )


@torch.no_grad()
def _observe(net: Compact, sample: Ragged) -> dict[nn.Module, tuple[Scale, Scale]]:
    """The scales of what goes into each layer, and of what its ReLU lets out."""
    peaks: dict[nn.Module, list[list[float]]] = defaultdict(list)

    def note(layer: nn.Module, inputs: tuple[Tensor], output: Tensor) -> None:
        peaks[layer].append([-float(inputs[0].min()), float(inputs[0].max()), float(output.max())])

    hooks = [layer.register_forward_hook(note) for layer in [*net.convolutions, net.attention]]
    for _, matrix in sample.by_length(4096):
        net(torch.from_numpy(matrix), torch.ones(matrix.shape, dtype=torch.bool))
    for hook in hooks:
        hook.remove()
    ranges: dict[nn.Module, Array] = {layer: _HEADROOM * np.max(rows, 0) for layer, rows in peaks.items()}
    return {
        layer: (Scale.spanning(-low, high), Scale.spanning(0, out))
        for layer, (low, high, out) in ranges.items()
    }
