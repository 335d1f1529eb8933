"""The encoder ensemble as one graph, with int8 blocks."""

import numpy as np
from torch import nn

from export.graphs.builder import Graph, Scale, as_array
from export.graphs.ranges import observe
from modeling.nets.ensemble import Encoder, Ensemble
from pipelines.text.buffers import Array
from pipelines.text.ragged import Ragged


def ensemble_graph(net: Ensemble, sample: Ragged) -> bytes:
    graph = Graph()
    logs = graph("Log", graph("Mean", *(_probabilities(graph, member, sample) for member in net.encoders)))
    if net.encoders[0].head.out_features == 1:
        no, yes = graph.many(2, "Split", logs, axis=1, num_outputs=2)
        logs = graph("Sub", yes, no)
    return graph.serialise(logs)


def _probabilities(graph: Graph, member: Encoder, sample: Ragged) -> str:
    seen = observe(member, [member.query, member.widen], sample)
    words, word_scale = graph.look_up(as_array(member.embedding.weight), "tokens")
    positions = graph("Slice", as_array(member.positions.weight), [0], graph("Shape", "tokens", start=1))
    states = graph("Add", graph("DequantizeLinear", words, *word_scale.inputs), positions)
    states = _add_and_norm(
        graph, states, _attend(graph, member, states, seen[member.query][0]), member.first_norm
    )
    narrow_scale, wide_scale = seen[member.widen]
    wide = _dense(graph, states, narrow_scale, *_weights(member.widen))
    update = _dense(graph, wide, wide_scale, *_weights(member.narrow))  # this scale starts at zero: the ReLU
    pooled = graph("ReduceMean", _add_and_norm(graph, states, update, member.second_norm), [1], keepdims=0)
    hidden = graph("Relu", graph("Gemm", pooled, *_weights(member.hidden), transB=1))
    logits = graph("Gemm", hidden, *_weights(member.head), transB=1)
    return graph("Softmax", graph("Pad", logits, [0, int(member.head.out_features == 1), 0, 0]))


def _attend(graph: Graph, member: Encoder, states: str, scale: Scale) -> str:
    """Each head's key weights fold into its query's, and its value weights into the output's.

    So the states themselves are every head's keys and values, which halves the work.
    """
    size = member.embedding.embedding_dim
    query, key, value = (
        as_array(layer.weight).reshape(member.heads, -1, size)
        for layer in (member.query, member.key, member.value)
    )
    key = key / key.shape[1] ** 0.5
    mix, mix_bias = _weights(member.mix)
    asking = np.einsum("hio,his->hos", key, query).reshape(-1, size)
    asking_bias = np.einsum("hio,hi->ho", key, as_array(member.query.bias).reshape(member.heads, -1)).ravel()
    mixing = np.einsum("ohi,his->ohs", mix.reshape(size, member.heads, -1), value).reshape(size, -1)

    queries = graph("Reshape", _dense(graph, states, scale, asking, asking_bias), [0, -1, size])
    weights = graph("Softmax", graph("MatMul", queries, graph("Transpose", states, perm=[0, 2, 1])))
    attended = graph("Reshape", graph("MatMul", weights, states), [0, -1, member.heads * size])
    return _dense(graph, attended, scale, mixing, mix @ as_array(member.value.bias) + mix_bias)


def _dense(graph: Graph, values: str, scale: Scale, weights: Array, bias: Array) -> str:
    return graph.linear(graph("QuantizeLinear", values, *scale.inputs), scale, weights, bias)


def _add_and_norm(graph: Graph, states: str, update: str, norm: nn.LayerNorm) -> str:
    return graph("LayerNormalization", graph("Add", states, update), *_weights(norm), epsilon=norm.eps)


def _weights(layer: nn.Linear | nn.LayerNorm) -> tuple[Array, Array]:
    return as_array(layer.weight), as_array(layer.bias)
