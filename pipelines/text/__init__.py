"""The one preprocessor, for training and labelling."""
