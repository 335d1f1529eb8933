"""Runs a bundle's graph in ONNX Runtime."""

import numpy as np
import onnxruntime

from pipelines.inference.bundle import Bundle
from pipelines.inference.tasks import probabilities
from pipelines.text.buffers import Array
from pipelines.text.ragged import Ragged

# Enough to fill the matrix units, and few enough for a small net's activations to stay in the cache.
_TOKENS_AT_ONCE = 1024
# A net that takes padding has weights too large for the cache, so each pass over them should serve more.
_PADDED_TOKENS_AT_ONCE = 2048


def open_session(graph: bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # callers run a batch on each core, which scales better
    options.enable_mem_pattern = False  # shapes change from call to call
    options.log_severity_level = 3
    # The graphs are quantised already. ONNX Runtime's own rewriting would dequantise some values twice.
    options.add_session_config_entry("session.disable_quant_qdq", "1")
    usable = ("CUDAExecutionProvider", "CPUExecutionProvider")
    providers = [name for name in onnxruntime.get_available_providers() if name in usable]
    return onnxruntime.InferenceSession(graph, options, providers)


class Scorer:
    def __init__(self, bundle: Bundle) -> None:
        self.bundle = bundle
        self._session = open_session(bundle.graph)
        self._outputs = sum(task.width for task in bundle.tasks)

    def probabilities(self, tokens: Ragged) -> dict[str, Array]:
        """For each task. Equal rows are scored once; those of empty rows mean nothing."""
        distinct, positions = tokens.distinct()
        logits = np.zeros((len(distinct), self._outputs), np.float32)
        padded = self.bundle.takes_padding
        batches = (
            distinct.by_like_length(_PADDED_TOKENS_AT_ONCE) if padded else distinct.by_length(_TOKENS_AT_ONCE)
        )
        for rows, matrix in batches:
            (logits[rows],) = self._session.run(["logits"], {"tokens": matrix})
        return probabilities(logits[positions], self.bundle.tasks)
