"""DeepMoji with int8 LSTMs. ONNX Runtime's own would take their scales from the batch."""

import numpy as np
from onnx import TensorProto
from torch import nn

from export.graphs.builder import Graph, Scale, as_array
from modeling.nets.deepmoji import BiLstm, DeepMoji

_HIDDEN = Scale.spanning(-1, 1)


def deepmoji_graph(net: DeepMoji) -> bytes:
    graph = Graph()
    table = np.tanh(as_array(net.embedding.weight))
    embedded, scale = graph.look_up(table, graph("Transpose", "tokens"))  # (length, tweets, size)
    first = _both_ways(graph, net.first, embedded, scale)
    second = _both_ways(graph, net.second, first, _HIDDEN)
    # The head is linear, so it can score each token: attention then pools a few logits, not the wide states.
    readout = np.concatenate([as_array(net.attention.weight), as_array(net.head.weight)])
    size = 4 * net.config.lstm_size
    read = graph(
        "Add",
        graph.linear(graph("Concat", second, first, axis=2), _HIDDEN, readout[:, :size]),
        graph.linear(embedded, scale, readout[:, size:]),
    )
    scores, logits = graph.many(
        2, "Split", graph("Transpose", read, perm=[1, 0, 2]), [1, len(readout) - 1], axis=2
    )
    return graph.serialise(graph("Add", graph.attend(logits, scores), as_array(net.head.bias)))


def _both_ways(graph: Graph, layer: BiLstm, states: str, scale: Scale) -> str:
    ways = [_lstm(graph, lstm, states, scale, way) for way, lstm in enumerate([layer.onward, layer.backward])]
    return graph("Concat", *ways, axis=2)


def _lstm(graph: Graph, lstm: nn.LSTM, states: str, scale: Scale, direction: int) -> str:
    input_weights, hidden_weights, *biases = map(as_array, lstm.parameters())
    projected = graph.linear(states, scale, input_weights, biases[0] + biases[1])

    step = Graph(prefix=f"{projected}_")
    hidden, cell, inputs = (f"{projected}_{name}" for name in ("hidden", "cell", "inputs"))
    gates = step("Add", inputs, step.linear(hidden, _HIDDEN, hidden_weights))
    admit, forget, candidate, emit = step.many(4, "Split", gates, axis=1, num_outputs=4)
    kept = step("Mul", step("Sigmoid", forget), cell)
    new_cell = step("Add", kept, step("Mul", step("Sigmoid", admit), step("Tanh", candidate)))
    emitted = step("Mul", step("Sigmoid", emit), step("Tanh", new_cell))
    new_hidden = step("QuantizeLinear", emitted, *_HIDDEN.inputs)
    body = step.subgraph(
        {hidden: TensorProto.UINT8, cell: TensorProto.FLOAT, inputs: TensorProto.FLOAT},
        {
            new_hidden: TensorProto.UINT8,
            new_cell: TensorProto.FLOAT,
            step("Identity", new_hidden): TensorProto.UINT8,
        },
    )

    shape = graph("Concat", graph("Shape", "tokens", end=1), [lstm.hidden_size], axis=0)
    start = [graph("Expand", zero, shape) for zero in (np.uint8(_HIDDEN.zero), np.float32(0))]
    directions = {"scan_input_directions": [direction], "scan_output_directions": [direction]}
    return graph.many(3, "Scan", *start, projected, body=body, num_scan_inputs=1, **directions)[2]
