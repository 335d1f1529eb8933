"""Turns a training run into a bundle."""

import pipelines  # noqa: F401  (turns ONNX Runtime's telemetry off before anything here imports it)
