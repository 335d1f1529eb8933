"""Which parameters the optimiser trains, and at what rates."""

from collections.abc import Sequence
from typing import Any

from torch import nn

from modeling.nets.base import Net
from modeling.nets.deepmoji import DeepMoji
from modeling.nets.pretrained import Pretrained

Groups = list[dict[str, Any]]
_NEW_HEAD_BOOST = 20


def parameter_groups(
    net: nn.Module, rate: float, only: Sequence[nn.Module] = (), embedding_boost: float = 1
) -> Groups:
    """For the layers in `only`, or else the whole net."""
    groups: Groups = []
    for layer in only or [net]:
        for module in layer.modules():
            if parameters := list(module.parameters(recurse=False)):
                own = rate * embedding_boost if isinstance(module, nn.Embedding) else rate
                groups.append({"params": parameters, "lr": own, **_exceptions(net, module, rate)})
    return _merged(groups)


def fine_tuned_layers(net: Net, frozen: int = 0) -> list[nn.Module]:
    """An encoder's token table stays as it is: that is a third of the optimiser's work, for no gain."""
    return [*net.layers()[1 + frozen :], net.head]


def _exceptions(net: nn.Module, module: nn.Module, rate: float) -> dict[str, float]:
    if isinstance(net, DeepMoji) and module is net.embedding:
        return {"weight_decay": 2 * net.config.embedding_l2}  # the gradient of l2 * w²
    if isinstance(net, Pretrained) and module is net.head:
        return {"lr": rate * _NEW_HEAD_BOOST}
    return {}


def _merged(groups: Groups) -> Groups:
    merged: dict[tuple[float, float], dict[str, Any]] = {}
    for group in groups:
        same = merged.setdefault((group["lr"], group.get("weight_decay", 0)), {**group, "params": []})
        same["params"] += group["params"]
    return list(merged.values())
