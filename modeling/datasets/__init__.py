"""Labelled tweets as data frames with `text` and `label`, the index of the class."""
