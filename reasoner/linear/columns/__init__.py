"""Column generation for Nilsson's program, private to the linear core. Start at `generation`."""
