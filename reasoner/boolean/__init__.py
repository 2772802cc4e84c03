"""Propositional reasoning over a circuit. Start at `sat`."""
