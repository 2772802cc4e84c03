"""The linear core: the least P(target) / P(given) under homogeneous rows. Start at `bounds`, then `core`."""
