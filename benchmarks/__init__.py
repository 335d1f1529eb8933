"""Speed and memory, measured against the targets. Run `python -m benchmarks --help`."""
