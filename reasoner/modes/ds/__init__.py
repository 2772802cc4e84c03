"""Dempster-Shafer belief and plausibility. Start at `combination`."""
