"""Any net in float32, through PyTorch's own exporter."""

import io
import warnings

import torch
from torch import Tensor, nn

from export.graphs.builder import OPSET
from modeling.nets.base import Net
from pipelines.errors import TweetsiftError

_PROTOBUF_LIMIT = 2**31


class _Unpadded(nn.Module):
    def __init__(self, net: Net) -> None:
        super().__init__()
        self.net = net

    def forward(self, tokens: Tensor) -> Tensor:
        logits: Tensor = self.net(tokens, torch.ones_like(tokens, dtype=torch.bool))
        return logits


def traced_graph(net: Net) -> bytes:
    if 4 * sum(parameter.numel() for parameter in net.parameters()) >= _PROTOBUF_LIMIT:
        raise TweetsiftError(
            "the net's weights pass 2 GiB, the limit of one ONNX file. Use a smaller --encoder."
        )
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # the parity check says whether the trace holds
        torch.onnx.export(
            _Unpadded(net).eval(),
            (torch.ones(2, 3, dtype=torch.int32),),
            file,  # type: ignore[arg-type]
            input_names=["tokens"],
            output_names=["logits"],
            dynamic_axes={"tokens": {0: "tweets", 1: "length"}, "logits": {0: "tweets"}},
            opset_version=OPSET,
            dynamo=False,
        )
    return file.getvalue()
