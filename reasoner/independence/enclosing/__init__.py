"""Outer bounds for a model in product form that cannot be compiled in the time or room. Start at `anytime`."""
