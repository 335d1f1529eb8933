"""Beam transforms over the plain functions that do the work, and the runners that they run on."""

from pipelines.transforms.labeling import LabelTweets

__all__ = ["LabelTweets"]
