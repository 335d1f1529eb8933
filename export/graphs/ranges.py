"""Finds static int8 scales by watching a net read a sample of tweets."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from export.graphs.builder import Scale
from pipelines.text.ragged import Ragged

# Room for values beyond those that the sample shows.
_HEADROOM = 1.1


@torch.no_grad()
def observe(
    net: nn.Module, layers: Sequence[nn.Module], sample: Ragged
) -> dict[nn.Module, tuple[Scale, Scale]]:
    """The scales of what goes into each layer, and of what a ReLU after it lets out."""
    peaks: dict[nn.Module, list[list[float]]] = defaultdict(list)

    def note(layer: nn.Module, inputs: tuple[Tensor], output: Tensor) -> None:
        peaks[layer].append([-float(inputs[0].min()), float(inputs[0].max()), float(output.max())])

    hooks = [layer.register_forward_hook(note) for layer in layers]
    for _, matrix in sample.by_length(4096):
        net(torch.from_numpy(matrix), torch.ones(matrix.shape, dtype=torch.bool))
    for hook in hooks:
        hook.remove()
    ranges = {layer: (_HEADROOM * np.max(rows, 0)).tolist() for layer, rows in peaks.items()}
    return {
        layer: (Scale.spanning(-low, high), Scale.spanning(0, out))
        for layer, (low, high, out) in ranges.items()
    }
