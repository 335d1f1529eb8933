"""Speeds up the teacher's answers on a CPU, with int8 matrix products."""

import torch
from torch import Tensor, nn

from modeling.loop import predict
from modeling.nets.base import Net
from pipelines.text.ragged import Ragged

_STEPS = 127


class Int8Linear(nn.Module):
    """An encoder has a few huge channels, so the weights take over half of each channel's range."""

    def __init__(self, layer: nn.Linear, peaks: Tensor) -> None:
        super().__init__()
        self.smoothing = (layer.weight.abs().amax(0) / peaks.clamp(min=1e-3)).sqrt()
        weights = layer.weight / self.smoothing
        self.steps = weights.abs().amax(1) / _STEPS
        self.matrix = (weights / self.steps[:, None]).round().to(torch.int8).T.contiguous()
        self.bias = layer.bias

    def forward(self, inputs: Tensor) -> Tensor:
        values = inputs.flatten(0, -2) * self.smoothing
        steps = torch.maximum(values.amax(1, True), -values.amin(1, True)) / _STEPS
        sums = torch._int_mm(values.mul_(1 / steps).round_().to(torch.int8), self.matrix)
        return sums.float().mul_(steps).mul_(self.steps).add_(self.bias).view(*inputs.shape[:-1], -1)


@torch.no_grad()
def use_int8(net: Net, sample: Ragged) -> None:
    """Replaces the linear layers of the net's blocks. It can no longer be trained or saved."""
    blocks = nn.ModuleList(net.layers()[1:])
    layers = {name: layer for name, layer in blocks.named_modules() if isinstance(layer, nn.Linear)}
    peaks = {layer: torch.zeros(layer.in_features) for layer in layers.values()}

    def note(layer: nn.Linear, inputs: tuple[Tensor]) -> None:
        peaks[layer] = torch.maximum(peaks[layer], inputs[0].abs().flatten(0, -2).amax(0))

    for layer in layers.values():
        layer.register_forward_pre_hook(note)
    predict(net, sample)
    for name, layer in layers.items():
        blocks.set_submodule(name, Int8Linear(layer, peaks[layer]))
