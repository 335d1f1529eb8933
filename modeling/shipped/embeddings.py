"""Starts the student's word embeddings from RoBERTa's."""

import json
from collections.abc import Sequence

import emoji
import torch
from tokenizers import Tokenizer
from torch import Tensor

from modeling.nets.pretrained import Pretrained
from pipelines.text.clean import HANDLE, LINK

_SPREAD = 0.15


@torch.no_grad()
def from_roberta(words: Sequence[str], size: int) -> Tensor:
    """The mean of each word's subwords, cut to `size` by PCA. An emoji is spelled by its name."""
    net, description = Pretrained.download("FacebookAI/roberta-base", 1)
    tokenizer = Tokenizer.from_str(json.dumps(description))
    table = net.encoder.get_input_embeddings().weight
    names = [
        emoji.demojize(w, ("", "")).replace("_", " ").replace(LINK, "http").replace(HANDLE, "@")
        for w in words
    ]
    lower, title = (
        tokenizer.encode_batch_fast([f" {case(name)}" for name in names], add_special_tokens=False)
        for case in (str.lower, str.title)
    )
    vectors = torch.stack(
        [table[min(a.ids, b.ids, key=len)].mean(0) for a, b in zip(lower, title, strict=True)]
    )
    reduced = principal_components(torch.nn.functional.normalize(vectors - vectors.mean(0)), size)
    return reduced * _SPREAD / reduced.std()


def principal_components(vectors: Tensor, size: int) -> Tensor:
    centred = vectors - vectors.mean(0)
    axes: Tensor = torch.linalg.eigh(centred.T @ centred).eigenvectors
    return centred @ axes[:, -size:]
