"""Crisp rules and guards, by tabled resolution on pyDatalog. Start at `rules`, then `resolution`."""
