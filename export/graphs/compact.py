"""The compact net in int8, from the embedding to the pooling."""

import numpy as np
from torch import nn

from export.graphs.builder import Graph, Scale, as_array, quantise_weights
from export.graphs.ranges import observe
from modeling.nets.compact import PAIR_MULTIPLIER, Compact
from pipelines.text.ragged import Ragged


def compact_graph(net: Compact, sample: Ragged) -> bytes:
    seen = observe(net, [*net.convolutions, net.attention], sample)
    graph = Graph()
    states, scale = graph.look_up(as_array(net.embedding.weight), "tokens")
    if net.pairs is not None:
        previous = graph("Slice", graph("Pad", "tokens", [0, 1, 0, 0]), [0], [-1], [1])
        hashes = graph("Add", graph("Mul", previous, np.int32(PAIR_MULTIPLIER)), "tokens")
        pairs, pair_scale = graph.look_up(
            as_array(net.pairs.weight), graph("Mod", hashes, np.int32(net.config.pair_buckets))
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
    attended = graph.attend(floats, graph.linear(states, scale, as_array(net.attention.weight)))
    pooled = graph("Concat", attended, graph("ReduceMax", floats, [1], keepdims=0), axis=1)
    quantised = graph("QuantizeLinear", pooled, *scale.inputs)
    hidden = graph(
        "Relu", graph.linear(quantised, scale, as_array(net.hidden.weight), as_array(net.hidden.bias))
    )
    return graph.serialise(graph("Gemm", hidden, as_array(net.head.weight).T, as_array(net.head.bias)))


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
