"""A teacher's answers on the chosen tweets, saved as they come."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from tqdm import tqdm

from modeling.hardware import DEVICE
from modeling.loop import predict
from modeling.model import Model
from modeling.shipped.int8 import use_int8
from pipelines.text.buffers import Array

_TWEETS_A_FILE = 2000
_SAMPLE_TWEETS = 50


@dataclass(frozen=True)
class Replies:
    tweets: pd.DataFrame
    logits: Array
    features: Array
    """What the teacher's head read."""


def ask(teacher: Model, tweets: pd.DataFrame, folder: Path) -> Replies:
    """Goes on from the files that the folder has."""
    net = teacher.net.to(DEVICE).eval()
    if DEVICE.type == "cpu" and torch.cpu._is_vnni_supported():
        use_int8(net, teacher.encode(tweets.tail(_SAMPLE_TWEETS)))

    def logits_and_features(ids: Tensor, mask: Tensor) -> Tensor:
        features = net.features(ids, mask)
        return torch.cat([net.head(features), features], 1)

    folder.mkdir(parents=True, exist_ok=True)
    for start in tqdm(range(0, len(tweets), _TWEETS_A_FILE), folder.name, disable=None):
        path = folder / f"{start:07}.npy"
        if not path.exists():
            outputs = predict(
                logits_and_features, teacher.encode(tweets.iloc[start : start + _TWEETS_A_FILE])
            )
            with path.with_suffix(".partial").open("wb") as file:
                np.save(file, outputs.astype(np.float16))
            path.with_suffix(".partial").replace(path)
    answers = np.concatenate([np.load(path) for path in sorted(folder.glob("*.npy"))])
    width = net.head.out_features
    return Replies(tweets, answers[:, :width].astype(np.float32), answers[:, width:])
