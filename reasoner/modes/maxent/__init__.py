"""The distribution of greatest entropy. Start at `entropy`."""
