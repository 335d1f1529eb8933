"""Three RoBERTa-base text-classification pipelines. Untrained heads take as long as trained ones."""

import time
from dataclasses import dataclass
from statistics import median

import transformers

_CLASSES = (2, 4, 20)
_BATCH_SIZES = (1, 8, 32)
_TRIAL = 32


@dataclass(frozen=True)
class Speed:
    per_second: float
    per_cpu_second: float
    batch_size: int
    one_tweet_seconds: float


def measure(texts: list[str]) -> Speed:
    """All three tasks for each tweet, at the batch size that a trial finds best. Loading is not counted."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    pipelines = [
        transformers.pipeline(
            "text-classification",
            "FacebookAI/roberta-base",
            model_kwargs={"num_labels": classes},
            device="cpu",
        )
        for classes in _CLASSES
    ]

    def seconds(tweets: list[str], batch_size: int, tasks: int = len(_CLASSES)) -> float:
        start = time.perf_counter()
        for pipeline in pipelines[:tasks]:
            pipeline(tweets, batch_size=batch_size, top_k=5, truncation=True)
        return time.perf_counter() - start

    seconds(texts[:1], 1)
    best = min(_BATCH_SIZES, key=lambda size: seconds(texts[:_TRIAL], size, tasks=1))
    cpu = time.process_time()
    wall = seconds(texts, best)
    cpu = time.process_time() - cpu
    return Speed(len(texts) / wall, len(texts) / cpu, best, median(seconds([text], 1) for text in texts[:9]))
