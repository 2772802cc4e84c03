"""The least and greatest conditional probability in a compiled model. Start at `extremes`."""
