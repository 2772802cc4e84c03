"""The distribution of greatest entropy. Start at `solving`, then `entropy`."""
