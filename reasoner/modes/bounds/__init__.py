"""The mode that presumes nothing. Start at `tight`."""
