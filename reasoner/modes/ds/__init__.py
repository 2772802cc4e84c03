"""Dempster-Shafer belief and plausibility. Start at `solving`, then `combination`."""
