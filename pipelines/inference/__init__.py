"""Bundles, ONNX Runtime and the Labeler."""
