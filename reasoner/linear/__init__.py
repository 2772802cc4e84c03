"""The linear core: the least P(target) / P(given) under homogeneous rows over events. Start at `core`."""
