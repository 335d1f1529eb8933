"""The compact net in int8, from the embedding to the pooling."""

import numpy as np

from export.graphs.builder import Graph, as_array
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
        weights, bias = map(as_array, convolution.parameters())
        # The update's scale starts at zero, which is the ReLU.
        update = graph.convolve(states, scale, weights, bias, update_scale, width=3)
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
