"""Trains tweetsift's models in PyTorch."""
