"""DeepMoji with int8 LSTMs. ONNX Runtime's own would take their scales from the batch."""

import numpy as np
from onnx import GraphProto, TensorProto
from torch import nn

from export.graphs.builder import Graph, Scale, as_array
from modeling.nets.deepmoji import BiLstm, DeepMoji
from pipelines.text.preprocessor import PADDING, RESERVED

_HIDDEN = Scale.spanning(-1, 1)
# In PyTorch's order of gates. Past these ranges, each function is within 0.002 of its limit.
_SIGMOID, _TANH = ("Sigmoid", Scale.spanning(-7, 7)), ("Tanh", Scale.spanning(-3.5, 3.5))
_GATES = (_SIGMOID, _SIGMOID, _TANH, _SIGMOID)


def deepmoji_graph(net: DeepMoji) -> bytes:
    """Takes padding. States are (length, 1, tweets, size), since a step convolves over the tweets."""
    graph = Graph()
    tokens = graph("Unsqueeze", graph("Transpose", "tokens"), [1])
    is_padding = graph("Unsqueeze", graph("Equal", tokens, np.int32(RESERVED[PADDING])), [3])
    mask = graph("Where", is_padding, np.float32(0), np.float32(1))
    table = np.tanh(as_array(net.embedding.weight))
    # Where embeddings are small, they and their weights share the loss of steps equally.
    reach = float(np.abs(table).max()) ** 0.5
    scale = Scale(_HIDDEN.step * reach, _HIDDEN.zero)
    embedded = graph("Gather", scale.quantise(table), tokens)
    first = _both_ways(graph, net.first, embedded, reach, mask)
    second = _both_ways(graph, net.second, first, 1, mask)

    # The head is linear, so it can score each token: attention then pools a few logits, not the wide states.
    readout = np.concatenate([as_array(net.attention.weight), as_array(net.head.weight)])
    size = 4 * net.config.lstm_size
    recurrent = graph.linear(graph("Concat", second, first, axis=3), _HIDDEN, readout[:, :size])
    read = graph("Add", recurrent, graph.linear(embedded, scale, readout[:, size:]))
    scores, logits = graph.many(2, "Split", read, [1, len(readout) - 1], axis=3)
    scores = graph("Where", is_padding, np.float32(-np.inf), scores)
    logits, scores = (graph("Transpose", graph("Squeeze", x, [1]), perm=[1, 0, 2]) for x in (logits, scores))
    return graph.serialise(graph("Add", graph.attend(logits, scores), as_array(net.head.bias)))


def _both_ways(graph: Graph, layer: BiLstm, states: str, reach: float, mask: str) -> str:
    """`states` are quantised as hidden ones are, but span -reach to reach."""
    shape = graph("Concat", [1], graph("Shape", "tokens", end=1), [layer.onward.hidden_size], axis=0)
    start = [graph("Expand", zero, shape) for zero in (np.uint8(_HIDDEN.zero), np.float32(0))]
    ways = []
    for way, lstm in enumerate([layer.onward, layer.backward]):
        body = _step(lstm, reach, prefix=f"{states}_{way}_")
        directions = {"scan_input_directions": [way, way], "scan_output_directions": [way]}
        ways.append(
            graph.many(3, "Scan", *start, states, mask, body=body, num_scan_inputs=2, **directions)[2]
        )
    return graph("Concat", *ways, axis=3)


def _step(lstm: nn.LSTM, reach: float, prefix: str) -> GraphProto:
    """Each gate is one convolution of the inputs and the hidden state, which is the fastest int8 product."""
    input_weights, hidden_weights, *biases = map(as_array, lstm.parameters())
    weights, bias = np.hstack([input_weights * reach, hidden_weights]), biases[0] + biases[1]
    step = Graph(prefix)
    hidden, cell, inputs, mask = (prefix + name for name in ("hidden", "cell", "inputs", "mask"))
    both = step("Concat", inputs, hidden, axis=2)
    admit, forget, candidate, emit = (
        step(function, step("DequantizeLinear", step.convolve(both, _HIDDEN, w, b, scale), *scale.inputs))
        for (function, scale), w, b in zip(_GATES, np.split(weights, 4), np.split(bias, 4), strict=True)
    )
    # Padding empties the cell, so that the backward way starts at a tweet's last word.
    new_cell = step("Mul", step("Add", step("Mul", forget, cell), step("Mul", admit, candidate)), mask)
    new_hidden = step("QuantizeLinear", step("Mul", emit, step("Tanh", new_cell)), *_HIDDEN.inputs)
    uint8, float32 = TensorProto.UINT8, TensorProto.FLOAT
    return step.subgraph(
        {hidden: uint8, cell: float32, inputs: uint8, mask: float32},
        {new_hidden: uint8, new_cell: float32, step("Identity", new_hidden): uint8},
    )
