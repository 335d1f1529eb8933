"""Sets the student's probabilities and thresholds, from validation tweets alone."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax
from sklearn.linear_model import LogisticRegression

from modeling.experiment import favour_rare_classes
from modeling.loop import predict
from modeling.model import Model
from modeling.shipped import material
from modeling.shipped.corpus import Corpus
from pipelines.inference.tasks import Task, logit_slices
from pipelines.text.buffers import Array
