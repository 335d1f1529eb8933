"""Teaches the pretrained student what the teachers know."""

from pathlib import Path

import numpy as np
import pandas as pd
import torch

from modeling.lessons import Curriculum, Lesson
from modeling.loop import Stage, train
from modeling.model import Model
from modeling.optimizing import parameter_groups
from modeling.shipped import material
from modeling.shipped.answers import read_answers
from modeling.shipped.corpus import Corpus
from modeling.shipped.embeddings import principal_components
from modeling.validation import Validation
from pipelines.inference.tasks import Task, logit_slices
from pipelines.text.buffers import Array

_FEATURES = 128
