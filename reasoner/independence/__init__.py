"""Tight bounds under chance rules and `independent`, where the program is no longer linear. Start at `solving`."""
