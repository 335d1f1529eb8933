"""What a user would run instead: fastText in a stock Beam pipeline, or Hugging Face pipelines."""
