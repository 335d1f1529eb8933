"""ONNX graphs from `tokens`, int32 (tweets, length) without padding, to `logits`."""
